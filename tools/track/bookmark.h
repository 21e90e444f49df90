// Where a run stood when it saved its targets. It is the state's note, as JSON.
#pragma once

#include "tools/track/outputs.h"

namespace faf::track {

struct Bookmark {
  std::string place;  // Stands for the input's path, without giving it away. Empty for a stream.
  size_t frame = 0;   // The last one tracked.
  int width = 0, height = 0;
  std::vector<std::string> labels = {};
  Written written = {};

  static std::string place_of(const std::string& input);
  // Empty for a note that the command did not write.
  static std::optional<Bookmark> parse(const std::string& note);
  std::string note() const;
  // Throws unless the frame is as large as those before it.
  void check_size(const ImageView& image) const;
};

// The range of a job that resumes: it starts where it is told to, or else after the bookmark.
// Throws if neither is known.
io::FrameRange resumed_range(const Job& job, const std::optional<Bookmark>& bookmark);

}  // namespace faf::track
