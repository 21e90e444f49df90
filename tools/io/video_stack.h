// Decoded frames on disk, last in and first out, as no decoder runs backwards.
#pragma once

#include "tools/io/descriptor.h"
#include "tools/video/library.h"

namespace faf::io {

struct Decoded {
  size_t number;
  std::optional<double> time;
  video::Picture picture;
};

class FrameStack {
 public:
  void push(Decoded frame);
  Decoded pop();
  bool empty() const { return frames_.empty(); }

 private:
  Descriptor file_ = scratch_file();
  int64_t size_ = 0;
  std::vector<Decoded> frames_;  // Without their pixels.
};

}  // namespace faf::io
