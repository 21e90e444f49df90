// A file's frames, listed from its packets alone.
#pragma once

#include "tools/video/library.h"

namespace faf::video {

// `first` is the stamp of the first frame that decodes. The rest is as for Reader::list_frames.
std::optional<Index> index_packets(Source source, int64_t first, size_t frame, double time);

}  // namespace faf::video
