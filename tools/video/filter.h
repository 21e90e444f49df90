// A chain of FFmpeg's filters, for pictures or for sound.
#pragma once

#include "tools/video/libav.h"

namespace faf::video {

class Filter {
 public:
  // The chain is built anew whenever it changes, or the frames' format does. Times are in units of
  // AV_TIME_BASE. The frame is left as it is.
  void push(AVFrame& frame, const std::string& chain);
  // Null if no frame is ready.
  Owned<AVFrame> pull();
  // For a chain that gives one picture for each.
  Owned<AVFrame> apply(AVFrame& frame, const std::string& chain);

 private:
  void build(const std::string& description, bool sound);

  std::string description_;
  Owned<AVFilterGraph> graph_;
  AVFilterContext* source_ = nullptr;
  AVFilterContext* sink_ = nullptr;
};

}  // namespace faf::video
