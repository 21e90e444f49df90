// A file that holds more than keys is never saved over. Edits go to a side file, io::key_file_of
// it, which from then on stands in for it.
#pragma once

#include <filesystem>

#include "tools/keys/keys.h"

namespace faf::keys {

// Whether saving these keys, which were read from the file, would lose nothing that it holds.
bool holds_only(const std::filesystem::path& file, const Keys& keys);

// The file itself, or the side file that stands in for it.
std::filesystem::path current_file(std::filesystem::path file);

// A file that was changed after the side file that stands in for it. Empty if there is none.
std::filesystem::path newer_than_side_file(std::filesystem::path file);

}  // namespace faf::keys
