// A user's own footage: a video with a box or key file beside it, or a folder of frames with a key
// file beside it.
#pragma once

#include "tools/eval/sequence.h"

namespace faf::eval {

bool is_named_as_video(const fs::path& file);

// Each of these gives a sequence for each target, or nothing if the footage has no labels.
std::vector<Sequence> labelled_video(const fs::path& video);
std::vector<Sequence> keyed_folder(const fs::path& folder);

// What a user should know of the files that these sequences' truth comes from.
std::vector<std::string> notes_on_labels(const std::vector<Sequence>& sequences);

// Of a sequence that has a `target`.
Truth read_keyed_truth(const Sequence& sequence);

// The paths of the labelled frames. A video's are written below `folder`, unless they are there,
// and it has none if that is empty.
std::vector<fs::path> labelled_images(const Sequence& sequence, const Clip& clip,
                                      const fs::path& folder);

}  // namespace faf::eval
