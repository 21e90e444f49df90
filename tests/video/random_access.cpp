// Reads a video's frames by number, and compares each with the one that counting from the start
// gives. Prints the counts of frames and key frames, or else the first frame that differs.
#include <algorithm>
#include <iostream>
#include <numeric>
#include <random>
#include <set>

#include "tools/io/video_file.h"
#include "tools/io/video_frames.h"

namespace faf::io {
namespace {

constexpr int kThreads = 2;

struct Counted {
  Image image;
  std::optional<double> time;
};

void require(bool holds, const std::string& what, size_t frame) {
  if (!holds) throw std::runtime_error(what + " differs at frame " + std::to_string(frame));
}

std::vector<Counted> count_from_the_start(const std::string& path) {
  std::vector<Counted> all;
  for (const auto frames = open_video(path, {}, kThreads); const Frame* frame = frames->next();) {
    all.push_back({{}, frame->time});
    to_rgb(frame->pixels, all.back().image);
  }
  return all;
}

void check_range(const VideoFile& file, const FrameRange& range, const std::vector<Counted>& all) {
  const std::unique_ptr<Frames> frames = file.open(range, kThreads);
  Image image;
  for (size_t place = 0; place < range.count(all.size()); ++place) {
    const size_t number = range.number(place, all.size());
    const Frame* const frame = frames->next();
    require(frame != nullptr && frame->number == number, "a range's number", number);
    to_rgb(frame->pixels, image);
    require(image.rgb == all[number].image.rgb && frame->time == all[number].time, "a range",
            number);
  }
  require(frames->next() == nullptr, "a range's end", range.last.value_or(all.size()));
}

void check(const std::string& path) {
  const std::vector<Counted> all = count_from_the_start(path);
  VideoFile file(path, {}, kThreads);
  require(file.frames() == all.size(), "the count", file.frames());
  std::vector<size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(all.size()));
  std::set<size_t> keys;
  Image image;
  for (const size_t frame : order) {
    // Giving up, at any point, must not spoil the next read.
    if (size_t calls = 0; frame % 5 == 0)
      file.read(all.size() - 1 - frame, image, [&] { return ++calls > frame % 13; });
    require(file.read(frame, image) && image.rgb == all[frame].image.rgb, "the picture", frame);
    require(file.time_of(frame) == all[frame].time, "the time", frame);
    keys.insert(file.key_frame_for(frame));
  }
  check_range(file, {.first = all.size() * 2 / 3}, all);
  check_range(file, {all.size() / 2, all.size() - 2, 3, true}, all);
  std::cout << all.size() << ' ' << keys.size() << '\n';
}

}  // namespace
}  // namespace faf::io

int main(int argc, char** argv) {
  try {
    std::for_each(argv + 1, argv + argc, faf::io::check);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
