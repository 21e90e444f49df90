#include "tools/io/video_log.h"

#include <algorithm>
#include <stdexcept>

#include "tools/io/fields.h"
#include "tools/io/wording.h"

namespace faf::io {
namespace {

using Layout = RawFormat::Layout;

constexpr size_t kMaxLineBytes = 4096;

constexpr std::string_view kComplaints[] = {"[error] ",
                                            "[fatal] ",
                                            "[info] concealing ",
                                            "[warning] corrupt decoded frame",
                                            "[warning] Packet corrupt",
                                            "[warning] EOI missing"};
// Errors of metadata and timestamps, which cost no frame and no pixel.
constexpr std::string_view kHarmless[] = {"APP fields", "SEI type", "non monotonically increasing"};
// Those of a video that was cut without being encoded again. Later on, they mean missing frames.
constexpr std::string_view kHarmlessAtStart[] = {"mmco: unref short failure", "co located POCs",
                                                 "exceeds max"};
constexpr size_t kStartFrames = 16;
// Probing also complains of sound and chapters. But it may meet these, which are not logged again.
constexpr std::string_view kCutShort[] = {"prematurely", "partial file", "EBML",
                                          "exceeds containing", "Packet corrupt"};
// These may be joined between two key frames, with errors until the next.
constexpr std::string_view kBroadcasts[] = {"mpegts", "mpeg", "rtsp", "rtp",     "sdp",
                                            "hls",    "h264", "hevc", "live_flv"};

std::string_view word_after(std::string_view line, std::string_view key) {
  const size_t at = line.find(key);
  if (at == std::string::npos) return {};
  line.remove_prefix(at + key.size());
  return line.substr(0, line.find(' '));
}

// Of "640x360" or "30000/1001". Zeros stand for anything else.
std::pair<int, int> two_numbers(std::string_view word, char between) {
  const auto whole = [](std::string_view text) {
    return static_cast<int>(parse_count(text).value_or(0));
  };
  const size_t split = word.find(between);
  if (split == std::string::npos) return {0, 0};
  return {whole(word.substr(0, split)), whole(word.substr(split + 1))};
}

Layout layout_named(std::string_view name) {
  if (name == "yuv420p" || name == "yuvj420p") return Layout::kYuv420;
  if (name == "rgb24") return Layout::kRgb;
  if (name == "gray") return Layout::kGrey;

  if (name == "gray16le") return Layout::kGrey16;
  throw std::runtime_error("ffmpeg gave a frame in the format " + excerpt(name));
}

}  // namespace

void VideoLog::append(std::string_view text) {
  for (const char c : text) {
    if (c == '\n') {
      read_line(unfinished_line_);
      unfinished_line_.clear();
    } else if (unfinished_line_.size() < kMaxLineBytes) {
      unfinished_line_ += c;
    }
  }
}

// A line is "[source @ address] [level] text", with none or more sources. ffmpeg's threads may run
// their lines together, so what a frame's lines hold is looked for anywhere.
void VideoLog::read_line(std::string_view line) {
  if (line.starts_with("[info] Input #0, ") && container_.empty())
    read_container(word_after(line, "#0, "));
  // The file's own titles and comments come before this.
  decoding_ |= line == "[info] Stream mapping:";
  if (decoding_) read_frame(line);
  for (const std::string_view start : kComplaints) {
    const size_t at = line.find(start);
    if (at != std::string::npos && at <= line.find("[info] "))
      read_complaint(line.substr(line.find("] ", at) + 2));
  }
}

void VideoLog::read_container(std::string_view name) {
  container_ = name.substr(0, name.find(','));
  joining_ = std::ranges::count(kBroadcasts, container_) > 0;
}

void VideoLog::read_complaint(std::string_view text) {
  const auto says = [&](std::string_view words) { return text.find(words) != std::string::npos; };
  if (first_complaint_.empty()) first_complaint_ = trimmed(text);
  // Some cameras end no JPEG properly, and no multipart stream has a proper end.
  unended_jpegs_ |= frames_ == 0 && says("EOI missing");
  const bool usual = (unended_jpegs_ && says("EOI missing")) ||
                     (container_ == "mpjpeg" && says("Invalid data found"));
  const bool harmless = usual || joining_ || std::ranges::any_of(kHarmless, says) ||
                        (frames_ < kStartFrames && std::ranges::any_of(kHarmlessAtStart, says)) ||
                        (!decoding_ && std::ranges::none_of(kCutShort, says));
  if (!harmless && (!damage_ || damage_->frames_before == SIZE_MAX))
    damage_ = {decoding_ ? frames_ : SIZE_MAX, std::string(trimmed(text))};
}

void VideoLog::read_frame(std::string_view line) {
  if (const auto [frames, seconds] = two_numbers(word_after(line, " frame_rate: "), '/');
      frames > 0 && seconds > 0)
    frames_per_second_ = static_cast<double>(frames) / seconds;
  if (const std::string_view name = word_after(line, " fmt:"); !name.empty()) {
    const auto [width, height] = two_numbers(word_after(line, " s:"), 'x');
    formats_.push_back({layout_named(name), width, height, name == "yuvj420p"});
    ++frames_;
    joining_ = false;
  }
  if (formats_.empty()) return;
  formats_.back().full_range |= word_after(line, "color_range:") == "pc";
  const std::string_view matrix = word_after(line, "color_space:");
  formats_.back().bt709 |= matrix == "bt709" || matrix.starts_with("bt2020");
}

std::optional<RawFormat> VideoLog::take_format() {
  if (formats_.empty()) return std::nullopt;
  const RawFormat format = formats_.front();
  formats_.pop_front();
  return format;
}

}  // namespace faf::io
