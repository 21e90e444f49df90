// Where a run stood when it saved its targets. It is the state's note, as JSON.
#pragma once

#include "tools/track/outputs.h"

namespace faf::track {

struct Bookmark {
  std::string place;  // The input's.
  size_t frame = 0;   // The last one tracked.
  size_t step = 1;
  bool reverse = false;
  int width = 0, height = 0;
  std::vector<std::string> labels = {};
  Written written = {};

  // Empty for a note that the command did not write.
  static std::optional<Bookmark> parse(const std::string& note);
  std::string note() const;
  // False if the job is on the same input, but does not take the frames that were to come next.
  bool is_followed_by(const Job& job, const io::FrameRange& range) const;
};

// The range of a job that resumes: it starts where it is told to, or else after the bookmark.
// Throws if neither is known.
io::FrameRange resumed_range(const Job& job, const std::optional<Bookmark>& bookmark);

}  // namespace faf::track
