// A whole input, from its keys to its outputs.
#pragma once

#include <functional>

#include "tools/keys/keys.h"
#include "tools/keys/review.h"
#include "tools/track/job.h"

namespace faf::keys {

struct Labelled {
  track::Summary summary;
  std::map<int, std::vector<Doubt>> doubts;  // By target, of those that have any.
};

// These throw std::invalid_argument for a key that does not fit the input.
void check_boxes(const Keys& keys, const ImageView& image);
void check_length(const Keys& keys, size_t frames);

// The job gives the input, how it is read, and the outputs. Stretches that are `known` are not
// tracked again. `on_frame` gets how many frames there are, or 0, and may throw to stop the run.
Labelled label(const track::Job& job, const track::Setup& setup, const Keys& keys,
               const std::map<Stretch, Filled>& known = {},
               const std::function<void(size_t)>& on_frame = {});

}  // namespace faf::keys
