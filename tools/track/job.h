// One input followed from its start boxes to its outputs.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tools/io/frames.h"
#include "tools/io/sequence.h"
#include "tools/track/setup.h"

namespace faf::track {

struct Job {
  std::string input;  // A folder, a video file, a stream's address, or "-".
  // The targets come from one of these three, or else from the folder's ground truth.
  std::vector<Box> boxes = {};
  std::vector<std::filesystem::path> truth_files = {};
  std::filesystem::path resume = {};
  std::vector<std::string> labels = {};  // One for all targets, or one for each.
  io::Reading reading = {};
  bool has_step = false, has_direction = false;  // Chosen, and so not a resumed state's.
  std::optional<io::Sequence> listing = {};  // Of the input, if the caller has listed it already.

  std::filesystem::path out = {};  // Standard output if empty.
  std::string format = {};         // By the extension of `out` if empty.
  std::filesystem::path render = {};
  std::filesystem::path save_state = {};
};

// Of the frames on which any target has that status.
struct StatusCounts {
  size_t lost = 0, uncertain = 0;

  void add(std::span<const Result> of_one_frame);
  // Such as "lost on 3 frames, uncertain on 1". Empty if both are 0.
  std::string text() const;
};

struct Summary {
  size_t frames;
  std::string device;
  int threads;
  double first_frame_seconds;
  double later_frames_seconds;  // Decoding and writing included.
  StatusCounts doubts = {};
  std::optional<size_t> dropped = {};  // Of a live input.
  std::string change = {};             // What a resumed run does otherwise than its state's.
};

// One for each target, from one for all or for each. None from none.
std::vector<std::string> labels_for(std::vector<std::string> labels, size_t targets);

// `on_frame` gets how many frames there are to track, or 0 if that is unknown. An error names where
// the rows so far are.
Summary run(const Job& job, const Setup& setup, const std::function<void(size_t)>& on_frame = {});

}  // namespace faf::track
