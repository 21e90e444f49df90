#include "tools/io/video_decoder.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "kernels/core/format.h"
#include "tools/io/container.h"
#include "tools/io/interrupt.h"

namespace faf::io {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Without taking them from the pipe.
std::string first_bytes(int pipe) {
  const Pipe copy = Pipe::plain();
  std::string head(256, '\0');
  const ssize_t count = tee(pipe, copy.into.get(), head.size(), 0);
  throw_if_interrupted();
  head.resize(std::max<ssize_t>(count, 0));
  read_fully(copy.out_of.get(), std::as_writable_bytes(std::span(head)));
  return head;
}

// What ffmpeg gets as its standard input. A named pipe is read through that too.
Descriptor feed_for(const std::string& input) {
  const bool is_pipe = input != "-" && !is_address(input) && fs::is_fifo(input);
  Descriptor feed(input == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(is_pipe ? input.c_str() : "/dev/null", O_RDONLY | O_CLOEXEC));
  throw_if_interrupted();
  if (feed.get() < 0) throw std::system_error(errno, std::generic_category());
  if (isatty(feed.get()) != 0) throw std::runtime_error("it is a terminal, not a video");
  return feed;
}

Words input_words(const std::string& input, int feed) {
  if (is_address(input)) return {"-i", input};
  // No absolute path is taken for a flag or a protocol.
  if (input != "-" && !fs::is_fifo(input)) return {"-i", fs::absolute(input)};
  if (lseek(feed, 0, SEEK_CUR) >= 0) return {"-i", "/dev/stdin"};
  if (needs_seeking(first_bytes(feed))) return {"-read_ahead_limit", "-1", "-i", "cache:pipe:0"};
  return {"-i", "pipe:0"};
}

bool is_cut_file(const std::string& input) {
  const fs::path path = input == "-" ? "/dev/stdin" : input;
  std::error_code address;
  if (!fs::is_regular_file(path, address)) return false;
  std::ifstream file(path, std::ios::binary);
  return is_cut_short(file);
}

Words command_for(const Words& input, const Reading& reading, int threads) {
  Words words = {"ffmpeg",   "-nostdin",  "-hide_banner",
                 "-nostats", "-loglevel", "repeat+level+info"};
  const auto add = [&](const Words& more) { words.insert(words.end(), more.begin(), more.end()); };

  if (!reading.upright) add({"-noautorotate"});
  add({"-threads", std::to_string(threads), "-filter_threads", "1"});
  add(input);
  // Whatever the timestamps, no frame is dropped or repeated.
  add({"-vf", faf::format("format={},showinfo=checksum=0,setpts=N/TB", kRawFormats)});
  add({"-fps_mode", "passthrough", "-map_metadata", "-1", "-map_chapters", "-1"});
  add({"-threads", "1", "-avioflags", "direct", "-f", "rawvideo", "pipe:1"});
  return words;
}

}  // namespace

bool is_address(const std::string& input) {
  const size_t end = input.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  return end != 0 && end != std::string::npos && input.compare(end, 3, "://") == 0 &&
         !input.starts_with("file:");
}

VideoDecoder::VideoDecoder(const std::string& input, const Reading& reading, int threads)
    : accept_damage_(reading.accept_damage), cut_short_(is_cut_file(input)) {
  Pipe pixels = Pipe::wide();
  Pipe messages = Pipe::plain();
  fcntl(messages.out_of.get(), F_SETFL, O_NONBLOCK);
  const Descriptor feed = feed_for(input == "/dev/stdin" ? "-" : input);
  // Each thread holds a frame back, which a live camera's user would wait for.
  threads = std::clamp(threads, 1, is_address(input) ? 2 : 16);
  ffmpeg_.emplace(command_for(input_words(input, feed.get()), reading, threads), feed.get(),
                  pixels.into.get(), messages.into.get());
  pixels_ = std::move(pixels.out_of);
  messages_ = std::move(messages.out_of);
}

// False once ffmpeg has closed it.
bool VideoDecoder::drain_log() {
  char text[4096];
  ssize_t count = 0;
  while ((count = ::read(messages_.get(), text, sizeof text)) > 0)
    log_.append({text, static_cast<size_t>(count)});
  return count != 0;
}

// False at their end. The log is drained meanwhile, or ffmpeg could block on it.
bool VideoDecoder::wait_for_pixels() {
  pollfd both[] = {{pixels_.get(), POLLIN, 0}, {messages_.get(), POLLIN, 0}};
  while (poll(both, 2, -1) < 0 || both[0].revents == 0) {
    if (!drain_log()) both[1].fd = -1;
  }
  drain_log();
  char first = 0;
  return recv(pixels_.get(), &first, 1, MSG_PEEK) > 0;
}

std::runtime_error VideoDecoder::damaged(const std::string& cause) const {
  if (!log_.has_frames())
    return std::runtime_error("it is not a video that ffmpeg can read: " + cause);
  return std::runtime_error(faf::format("it is cut or damaged at or soon after frame {} ({}){}",
                                        frames_, cause,
                                        accept_damage_ ? "" : "; --accept-damage goes on"));
}

void VideoDecoder::check_end(bool whole_frames) {
  fcntl(messages_.get(), F_SETFL, 0);
  drain_log();
  const bool failed = !ffmpeg_->succeeded() || !whole_frames || frames_ == 0;
  if (log_.damage() && (failed || !accept_damage_)) throw damaged(log_.damage()->cause);
  if (failed)
    throw damaged(log_.first_complaint().empty() ? "no frame came" : log_.first_complaint());
  if (cut_short_ && !accept_damage_) throw damaged("it is shorter than its header says");
}

bool VideoDecoder::read(RawFrame& frame) {
  if (!wait_for_pixels()) {
    check_end(true);
    return false;
  }
  // A frame is logged before it is written.
  const std::optional<RawFormat> format = log_.take_format();
  if (!format) throw std::runtime_error("ffmpeg gave a frame without describing it");
  if (log_.is_text()) throw std::runtime_error("it is text, not a video");
  const std::optional<VideoLog::Damage>& damage = log_.damage();
  if (damage && !accept_damage_ && damage->frames_before <= frames_) throw damaged(damage->cause);
  const ImageView size = {nullptr, format->width, format->height};
  if (frames_ == 0) first_ = size;
  check_same_size(faf::format("frame {}", frames_), size, first_);
  if (read_fully(pixels_.get(), frame.reset(*format)) != format->bytes()) check_end(false);
  ++frames_;
  return true;
}

}  // namespace faf::io
