// A preview as a folder of JPEG files.
#pragma once

#include "tools/track/preview.h"

namespace faf::track {

std::unique_ptr<Preview> make_folder_preview(const std::filesystem::path& folder);

}  // namespace faf::track
