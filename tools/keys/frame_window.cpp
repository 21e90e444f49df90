#include "tools/keys/frame_window.h"

#include <unistd.h>

#include "tools/io/interrupt.h"
#include "tools/io/video_frames.h"
#include "tools/io/wording.h"
#include "tools/track/input.h"

namespace faf::keys {
namespace {

namespace fs = std::filesystem;

// Readers give RGB, grey or NV12. Its planes end up one after the other, without padding.
void pack(const ImageView& image, std::vector<uint8_t>& packed) {
  const size_t length = size_t{image.format == PixelFormat::kRgb ? 3U : 1U} * image.width;
  const size_t stride = image.row_bytes == 0 ? length : image.row_bytes;
  const auto append = [&](const uint8_t* plane, size_t rows) {
    for (size_t y = 0; y < rows; ++y)
      packed.insert(packed.end(), plane + y * stride, plane + y * stride + length);
  };
  packed.clear();
  append(image.pixels, image.height);
  if (image.format == PixelFormat::kNv12 || image.format == PixelFormat::kNv12Bt709)
    append(image.chroma != nullptr ? image.chroma : image.pixels + stride * image.height,
           image.height / 2);
}

void check_file(bool done) {
  if (!done) throw io::system_file_error("the frames between two keys, in $TMPDIR or /var/tmp");
}

}  // namespace

bool can_be_read_again(const std::string& input) {
  return input != "-" && !io::is_address(input) && !fs::is_other(input);
}

std::invalid_argument key_past_the_end(size_t frame, size_t frames) {
  return io::bad_input("there is a key on frame {}, but the input has {}, counted from 0", frame,
                       io::counted(frames, "frame"));
}

FrameWindow::FrameWindow(track::Job job, int threads, std::unique_ptr<io::Frames> opened,
                         size_t most_bytes)
    : job_(std::move(job)),
      threads_(threads),
      most_bytes_(most_bytes),
      reader_(std::move(opened)) {}

void FrameWindow::keep_from(size_t frame) {
  floor_ = frame;
  while (!held_.empty() && held_.front().frame.number < frame) drop_oldest();
}

const io::Frame* FrameWindow::find(size_t frame) {
  io::throw_if_interrupted();
  if (total_ && frame >= *total_) return nullptr;
  const size_t after_held = latest_ != nullptr ? latest_->number : next_;
  if (!reader_ || frame < after_held - held_.size())
    open(frame - std::min(frame - floor_, most_held_));
  while (next_ <= frame) {
    advance();
    if (latest_ == nullptr) return nullptr;
  }
  if (latest_ != nullptr && latest_->number == frame) return latest_;
  return &load(held_[frame - held_.front().frame.number]);
}

const io::Frame& FrameWindow::at(size_t frame) {
  if (const io::Frame* const found = find(frame)) return *found;
  throw key_past_the_end(frame, total_.value_or(0));
}

void FrameWindow::open(size_t first) {
  while (!held_.empty()) drop_oldest();
  latest_ = nullptr;
  reader_.reset();
  job_.reading.range = {first};
  job_.render.clear();  // No sound is wanted.
  track::Input input(job_, job_.reading, threads_, false);
  job_.listing = input.folder();
  reader_ = input.take_frames();
  next_ = first;
}

void FrameWindow::advance() {
  if (latest_ != nullptr && latest_->number >= floor_) hold(*latest_);
  latest_ = nullptr;
  latest_ = reader_->next();
  if (latest_ == nullptr) {
    total_ = next_;
  } else {
    ++next_;
  }
}

void FrameWindow::hold(const io::Frame& frame) {
  loaded_.reset();
  pack(frame.pixels, pixels_);
  if (file_.get() < 0) {
    file_ = io::scratch_file();
    if (can_be_read_again(job_.input))
      most_held_ = std::max<size_t>(most_bytes_ / pixels_.size(), 1);
  }
  if (held_.size() == most_held_) drop_oldest();
  // A video may change its pixel format.
  std::erase_if(free_, [&](const Extent& extent) { return extent.bytes != pixels_.size(); });
  if (free_.empty()) {
    free_.push_back({file_bytes_, pixels_.size()});
    file_bytes_ += pixels_.size();
  }
  held_.push_back({frame, free_.back()});
  free_.pop_back();
  lseek(file_.get(), static_cast<off_t>(held_.back().extent.offset), SEEK_SET);
  check_file(io::write_fully(file_.get(), std::as_bytes(std::span(pixels_))) == pixels_.size());
}

void FrameWindow::drop_oldest() {
  free_.push_back(held_.front().extent);
  held_.pop_front();
}

const io::Frame& FrameWindow::load(const Held& held) {
  if (loaded_ && loaded_->number == held.frame.number) return *loaded_;
  pixels_.resize(held.extent.bytes);
  lseek(file_.get(), static_cast<off_t>(held.extent.offset), SEEK_SET);
  check_file(io::read_fully(file_.get(), std::as_writable_bytes(std::span(pixels_))) ==
             pixels_.size());
  io::Frame& frame = loaded_.emplace(held.frame);
  frame.pixels = frame.for_tracker = {pixels_.data(), frame.pixels.width, frame.pixels.height,
                                      frame.pixels.format};
  return frame;
}

}  // namespace faf::keys
