// Whatever happens, even a power cut, a file has either its old content or all of the new.
// These throw std::runtime_error with the cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace faf::runtime {

// With kKeep, the first of several writers wins.
enum class IfExists { kReplace, kKeep };

void replace_file(const std::filesystem::path& path, std::span<const std::byte> bytes,
                  IfExists if_exists = IfExists::kReplace);

// Gives a complete draft, open as this descriptor, its final name in the same folder.
void publish_draft(int descriptor, const std::filesystem::path& draft,
                   const std::filesystem::path& path, IfExists if_exists = IfExists::kReplace);

}  // namespace faf::runtime
