// What programs write to each other: TraX messages, ffmpeg's log, a video's chunks, and a saved
// run's bookmark.
#include <sstream>

#include "tests/fuzz/target.h"
#include "tools/io/container.h"
#include "tools/io/video_log.h"
#include "tools/track/bookmark.h"
#include "tools/trax/message.h"

namespace faf::fuzz {
namespace {

std::vector<std::string> seeds() {
  return {R"(@@TRAX:initialize "file:///a \"b\"\\\n.jpg" "10,20,30,40" "key.1=a=b" )",
          "log\n@@TRAX:Frame file:///a\\ b.jpg time=3\r\n@@TRAX:quit\n",
          "@@TRAX:initialize 1,2,30,4,20,50\n@@TRAX:initialize \"mask:5,6,4,3,1,2,2,3\"\n",
          "[info] Input #0, matroska,webm, from 'a':\n"
          "[matroska,webm @ 0x1] [error] File ended prematurely\n"
          "[info] Stream mapping:\n"
          "[Parsed_showinfo_1 @ 0x2] [info] config in time_base: 1/1000, frame_rate: 30000/1001\n"
          "[Parsed_showinfo_1 @ 0x2] [info] n: 0 fmt:yuv420p sar:1/1 s:6x5 i:P\n"
          "[Parsed_showinfo_1 @ 0x2] [info] color_range:pc color_space:bt709\n"
          "[h264 @ 0x3] [fatal] no frame\n",
          "[info] Stream mapping:\n[info] n: 0 fmt:gray16le s:4x4\n[info] n: 1 fmt:rgb24 s:3x2\n",
          std::string("RIFF\x08\0\0\0AVI LISTRIFF\x40\0\0\0AVIXLIST", 32),
          std::string("\0\0\0\x08"
                      "ftyp\0\0\0\x01mdat\0\0\0\0\0\0\0\x14moov",
                      28),
          track::Bookmark{"123", 7, 1, false, 640, 360, {"car", "é"}, {"4", "csv", 100, 5}}.note()};
}

bool run_trax(const std::string& input) {
  bool accepted = false;
  std::istringstream stream(input);
  for (std::string line; std::getline(stream, line);) {
    const auto message = attempt([&] { return trax::parse_message(line); });
    if (!message) return false;
    if (!*message) continue;
    accepted = true;
    const std::string again = trax::to_line(**message);
    require(again.find('\n') == again.size() - 1, "a message is one line");
    require(trax::parse_message(again) == *message, "a message reads back");
    for (const std::string& argument : (*message)->arguments)
      attempt([&] { return trax::parse_region(argument); });
  }
  return accepted;
}

// The length of each frame that the log announces. A small one is converted too.
std::vector<size_t> read_log(std::string_view text, size_t piece) {
  io::VideoLog log;
  for (size_t at = 0; at < text.size(); at += piece) log.append(text.substr(at, piece));
  require(log.frames_per_second() > 0, "the frame rate is positive");
  std::ignore = log.damage();
  std::vector<size_t> lengths;
  while (const std::optional<io::RawFormat> format = log.take_format()) {
    lengths.push_back(format->bytes());
    if (lengths.size() > 4 || lengths.back() > 10000) continue;
    io::RawFrame frame;
    io::Image image;
    require(frame.reset(*format).size() == lengths.back(), "a frame has room for its bytes");
    io::to_rgb(frame.convert(), image);
  }
  return lengths;
}

bool run_log(const std::string& input) {
  const auto whole = attempt<std::runtime_error>([&] { return read_log(input, input.size()); });
  require(attempt<std::runtime_error>([&] { return read_log(input, 7); }) == whole,
          "the log reads the same however it arrives");
  return whole && !whole->empty();
}

bool run_bookmark(const std::string& input) {
  const std::optional<track::Bookmark> bookmark = track::Bookmark::parse(input);
  if (!bookmark) return false;
  const std::optional<track::Bookmark> again = track::Bookmark::parse(bookmark->note());
  require(again && again->note() == bookmark->note(), "a bookmark reads back");
  return true;
}

bool run_container(const std::string& input) {
  const auto is_cut = [](const std::string& bytes) {
    std::istringstream file(bytes);
    return io::is_cut_short(file);
  };
  const std::string whole_chunk(
      "\0\0\0\x08"
      "free",
      8);
  require(is_cut(whole_chunk + input) == is_cut(input), "a whole chunk hides no cut after it");
  return io::needs_seeking(input) || is_cut(input);
}

bool run(const std::string& input) {
  const bool messages = run_trax(input);
  return run_log(input) || run_bookmark(input) || run_container(input) || messages;
}

const bool kAdded = add_target("messages", {seeds, run, 5000});

}  // namespace
}  // namespace faf::fuzz
