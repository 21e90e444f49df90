// A video file's frames by number, in any order. They are those that counting from the start gives.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tools/io/frames.h"
#include "tools/io/raw_frame.h"

namespace faf::io {

class VideoDecoder;

struct VideoFacts {
  int width = 0, height = 0;  // Of the frames as they are read: turned, but not stretched.
  double pixel_aspect = 1;
  double frames_per_second = 0;        // 0 if unknown.
  std::optional<double> seconds = {};  // To the end of the last frame.
  int clockwise_degrees = 0;           // What a player does to the stored frames,
  bool mirrored = false;               // and then whether it swaps left and right.
};

// Of any input. A file's frames are not counted, so its length is what its header says.
VideoFacts glance_at_video(const std::string& input, const Reading& reading);

// Its errors name the file.
class VideoFile {
 public:
  // Lists the frames, by reading the file without decoding it. Where that might not be exact, it
  // decodes the file once. Without timestamps, frame 0 is the only key frame. The reading's range
  // is ignored.
  VideoFile(const std::string& path, const Reading& reading, int threads);
  ~VideoFile();

  // The const functions may be called from any thread, even beside read().
  const VideoFacts& facts() const { return facts_; }
  size_t frames() const;
  std::optional<double> time_of(size_t frame) const;
  // The latest one up to this frame. Reading it takes no other frame's decoding.
  size_t key_frame_for(size_t frame) const;
  // As open_video does, without listing the frames again. They may outlive this object.
  std::unique_ptr<Frames> open(const FrameRange& range, int threads) const;

  // Decodes from the key frame, or on from the latest frame read if that is nearer.
  // It gives up, and returns false, as soon as `cancelled` returns true.
  bool read(size_t frame, Image& image, const std::function<bool()>& cancelled = {});

 private:
  std::string path_;
  Reading reading_;
  std::function<bool()> cancelled_;
  std::unique_ptr<VideoDecoder> decoder_;
  RawFrame raw_;
  std::shared_ptr<const video::Index> index_;
  VideoFacts facts_;
};

}  // namespace faf::io
