// A data set records its input and its files' checksums, so that a later run replaces only what it
// can make again.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "tools/io/file.h"

namespace faf::track {

inline constexpr const char* kDataSetReceipt = ".faftrack-receipt";

// `files` are all the others in the folder, relative to it.
void write_receipt(const std::filesystem::path& folder,
                   const std::set<std::filesystem::path>& files, const std::string& input);
// Throws with the cause, unless there are no files, or they are as a run on this input left them.
void check_receipt(const std::filesystem::path& folder,
                   const std::set<std::filesystem::path>& files, const std::string& input);

io::FileError foreign_file(const std::filesystem::path& folder, const std::filesystem::path& name);

}  // namespace faf::track
