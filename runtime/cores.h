#pragma once

#include <filesystem>

namespace faf::runtime {

// The cores that the process may keep busy: those of its affinity mask, or fewer under a
// container's CPU quota. Spinning threads beyond a quota get the whole process throttled.
int usable_cores(const std::filesystem::path& root = "/");

}  // namespace faf::runtime
