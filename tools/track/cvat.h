// "CVAT for video 1.1". It groups boxes by target, so all of it is written at the end.
#pragma once

#include "tools/track/results.h"

namespace faf::track {

std::unique_ptr<ResultFormat> make_cvat_format(std::vector<std::string> labels);

}  // namespace faf::track
