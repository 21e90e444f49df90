#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace faf::runtime {

// Whatever happens, even a power cut, the path has either its old content or all of the new.
// Throws std::runtime_error with the cause.
void replace_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

}  // namespace faf::runtime
