// What a run may replace. An output takes the place only of an empty file or one of its own kind,
// and never of an input or a ground truth. jobs/receipt.h adds the rules of a results folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace faf::track {

// kPictures is a folder of previews.
enum class Content { kText, kState, kVideo, kPictures };

// What a run reads.
struct Sources {
  std::vector<std::filesystem::path> files;
  bool are_all_known = true;  // A pipe, a playlist or an address may draw on any video.
};

// Of a run on this input, which also reads those files.
Sources sources_of(const std::string& input, std::vector<std::filesystem::path> files);

// Throws with the cause. A device, a pipe and standard output are always free.
void check_replaceable(const std::filesystem::path& output, Content content,
                       const Sources& sources);

}  // namespace faf::track
