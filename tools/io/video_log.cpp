#include "tools/io/video_log.h"

#include <algorithm>
#include <stdexcept>

#include "tools/io/text.h"

namespace faf::io {
namespace {

using Layout = RawFormat::Layout;

constexpr size_t kMaxLineBytes = 4096;

std::string_view word_after(std::string_view line, std::string_view key) {
  const size_t at = line.find(key);
  if (at == std::string::npos) return {};
  line.remove_prefix(at + key.size());
  return line.substr(0, line.find(' '));
}

// Of "640x360" or "30000/1001". Zeros stand for anything else.
std::pair<int, int> two_numbers(std::string_view word, char between) {
  const auto whole = [](std::string_view text) {
    const double number = parse_number(text).value_or(0);
    return number > 0 && number < 1e9 ? static_cast<int>(number) : 0;
  };
  const size_t split = word.find(between);
  if (split == std::string::npos) return {0, 0};
  return {whole(word.substr(0, split)), whole(word.substr(split + 1))};
}

Layout layout_named(std::string_view name) {
  if (name == "yuv420p" || name == "yuvj420p") return Layout::kYuv420;
  if (name == "rgb24") return Layout::kRgb;
  if (name == "gray") return Layout::kGrey;
  if (name == "rgb48le") return Layout::kRgb16;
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
  if (line.starts_with("[info] Input #0, ") && container_.empty()) {
    container_ = word_after(line, "#0, ");
    if (container_.ends_with(',')) container_.pop_back();
  }
  // The file's own titles and comments come before this.
  decoding_ |= line == "[info] Stream mapping:";
  if (decoding_) read_frame(line);
  const size_t level = std::min(line.find("[error] "), line.find("[fatal] "));
  if (level < line.find("[info] "))
    read_error(level == 0 ? "" : word_after(line, "["), line.substr(level + 8));
}

void VideoLog::read_error(std::string_view source, std::string_view text) {
  const Damage damage = {decoding_ ? frames_ : SIZE_MAX, std::string(trimmed(text))};
  if (error_.empty() || error_frame_ != frames_) error_ = damage.cause;
  error_frame_ = frames_;
  Damage& first = first_errors_.emplace(source, damage).first->second;
  if (first.frames_before == SIZE_MAX) first = damage;
}

void VideoLog::read_frame(std::string_view line) {
  if (const auto [frames, seconds] = two_numbers(word_after(line, " frame_rate: "), '/');
      frames > 0 && seconds > 0)
    frames_per_second_ = static_cast<double>(frames) / seconds;
  if (const std::string_view name = word_after(line, " fmt:"); !name.empty()) {
    const auto [width, height] = two_numbers(word_after(line, " s:"), 'x');
    formats_.push_back({layout_named(name), width, height, name == "yuvj420p"});
    ++frames_;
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

std::optional<VideoLog::Damage> VideoLog::damage() const {
  // A bare stream's reader has the name of its decoder, whose errors ffmpeg judges itself.
  if (container_.empty() || container_ == "h264" || container_ == "hevc" || container_ == "mjpeg")
    return std::nullopt;
  const auto found = first_errors_.find(container_);
  return found == first_errors_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace faf::io
