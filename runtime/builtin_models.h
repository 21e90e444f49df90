// The built-in models of this release and of earlier ones.
#pragma once

#include "faf/tracker.h"

namespace faf::runtime {

// The one with this fingerprint, if any: the tracker's own of today, or a retired one.
std::optional<Model> builtin_model(std::string_view tracker, const std::string& fingerprint);

}  // namespace faf::runtime
