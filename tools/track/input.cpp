#include "tools/track/input.h"

#include "tools/io/image_frames.h"
#include "tools/io/video_frames.h"
#include "tools/io/wording.h"

namespace faf::track {

namespace fs = std::filesystem;

Input::Input(const Job& job, const io::Reading& reading, int decoder_threads, bool needs_boxes)
    : job_(job), reading_(reading) {
  const io::FrameRange& range = reading.range;
  if (range.first && range.last && *range.first > *range.last) {
    throw io::bad_input(
        "--first {} is after --last {}; --reverse runs from the last frame back to the first",
        *range.first, *range.last);
  }
  if (std::error_code address; fs::is_directory(job.input, address)) {
    if (reading.live || range.first_time || range.last_time)
      throw io::file_error(job.input, "a folder has no times; give frame numbers, and no --live");
    folder_ = job.listing ? *job.listing : io::open_sequence(job.input);
    if (folder_.frames.empty())
      throw io::file_error(job.input, "it holds no JPEG, PNG, BMP, PNM, TIFF or WebP images");
    io::naming(job.input, [&] { range.check(folder_.frames.size()); });
  } else {
    reading_.keep_sound = !job.render.empty();
    video_ = io::open_video(job.input, reading_, decoder_threads);
  }
  if (needs_boxes && job.boxes.empty() && job.resume.empty()) read_truth();
  if (video_) return;
  const size_t images = folder_.frames.size();
  check_rows(images);
  // A row for each image shows that none is missing, whatever their numbers.
  const auto covers_all = [&](const TruthFile& truth) { return truth.has_row_for_each(images); };
  if (std::ranges::any_of(truths_, covers_all)) reading_.accept_damage = true;
}

void Input::read_truth() {
  if (job_.truth_files.empty() && folder_.truth_files.size() != 1) {
    throw needs_box(io::video_name(job_.input), folder_.truth_files.empty()
                                                    ? "it has no ground truth"
                                                    : "it has truth for two targets");
  }
  for (const fs::path& file : job_.truth_files.empty() ? folder_.truth_files : job_.truth_files) {
    truths_.emplace_back(file, folder_.frames);
  }
}

std::vector<fs::path> Input::files() const {
  std::vector<fs::path> files = {job_.input == "-" ? "/dev/stdin" : job_.input, job_.resume};
  if (!folder_.frames.empty()) files[0] = folder_.frames[0].parent_path();
  for (const auto* more : {&folder_.frames, &folder_.truth_files, &job_.truth_files})
    files.insert(files.end(), more->begin(), more->end());
  return files;
}

std::unique_ptr<io::Frames> Input::take_frames(const Tracker& tracker) {
  return video_ ? std::move(video_) : io::open_images({folder_.frames}, tracker, reading_);
}

std::unique_ptr<io::Frames> Input::take_frames() {
  return video_ ? std::move(video_) : io::open_images({folder_.frames}, reading_);
}

int Input::tracker_threads(int chosen) const {
  const int cores = chosen == 0 ? usable_cores() : chosen;
  if (cores <= 1) return chosen;
  // A tracker's threads wait for each other, so they are slow on cores that they share.
  const int own = cores - std::min(video_ ? video_->cores_wanted() : 0, cores / 2);
  return chosen == 0 ? std::min(own, kMaxDefaultThreads) : own;
}

std::vector<Box> Input::start_boxes(size_t frame) const {
  std::vector<Box> boxes = job_.boxes;
  for (const TruthFile& truth : truths_)
    boxes.push_back(truth.start_box(frame, folder_.frames.size()));
  return boxes;
}

void Input::check_rows(size_t frames) const {
  for (const TruthFile& truth : truths_) truth.check_length(frames);
}

}  // namespace faf::track
