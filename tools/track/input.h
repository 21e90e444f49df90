// A job's frames and start boxes, whether they come from a folder or a video.
#pragma once

#include "tools/track/job.h"
#include "tools/track/truth_file.h"

namespace faf::track {

class Input {
 public:
  // A video's decoder starts at once, beside whatever the caller prepares next.
  Input(const Job& job, const io::Reading& reading, int decoder_threads, bool needs_boxes = true);

  // Everything that the job reads.
  std::vector<std::filesystem::path> files() const;
  // 0 for a job that resumes.
  size_t targets() const { return job_.boxes.size() + truths_.size(); }
  // For a tracker beside the decoder, if the user chose so many, or 0. Before take_frames().
  int tracker_threads(int chosen) const;
  // Empty for a video.
  const io::Sequence& folder() const { return folder_; }
  // Call it once. The frames must not outlive the tracker.
  std::unique_ptr<io::Frames> take_frames(const Tracker& tracker);
  std::unique_ptr<io::Frames> take_frames();
  std::vector<Box> start_boxes(size_t frame) const;
  // Throws if a truth file's rows may be out of step with the frames.
  void check_rows(size_t frames) const;

 private:
  void read_truth();

  const Job& job_;
  io::Reading reading_;
  io::Sequence folder_;
  std::unique_ptr<io::Frames> video_;
  std::vector<TruthFile> truths_;
};

}  // namespace faf::track
