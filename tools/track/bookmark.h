// Where a run stood when it saved its targets. It is the state's note, as JSON.
#pragma once

#include "tools/track/outputs.h"

namespace faf::track {

// Of a video, or of a folder's frames as far as one. An input that has only grown still has it.
struct Fingerprint {
  uintmax_t bytes = 0;  // These two are of the video, or of that frame.
  uint32_t digest = 0;
  size_t passed_frames = 0;  // Those before it, or after it in reverse.
  uint32_t passed_digest = 0;

  // Empty for a stream, or if it cannot be read. It covers no more than `earlier` does.
  static std::optional<Fingerprint> of(const std::string& input, size_t frame, bool reverse,
                                       const std::optional<Fingerprint>& earlier = {});
  bool operator==(const Fingerprint&) const = default;
};

struct SavedFlags {
  bool upright = true, accept_damage = false, exact = false;
};

struct Bookmark {
  std::string place;  // The input's.
  size_t frame = 0;   // The last one tracked.
  size_t step = 1;
  bool reverse = false;
  int width = 0, height = 0;
  std::vector<std::string> labels = {};
  Written written = {};
  // The first release's notes lack these two.
  std::optional<SavedFlags> flags = {};
  std::optional<Fingerprint> fingerprint = {};

  // Empty for a note that the command did not write.
  static std::optional<Bookmark> parse(const std::string& note);
  std::string note() const;
  // It was saved on what is under this name now.
  bool is_of(const std::string& input) const;
  // It was saved under this name, whatever is there now.
  bool names(const std::string& input) const { return !place.empty() && place == place_of(input); }
  size_t next_frame() const { return reverse ? frame - step : frame + step; }
};

// A job that resumes, with the bookmark's flags wherever it has none of its own. It starts where it
// is told to, or else after the bookmark. Throws if neither is known.
Job resumed(Job job, const std::optional<Bookmark>& bookmark, bool same_input);

}  // namespace faf::track
