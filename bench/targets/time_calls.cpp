// Prints a row for each call of track() on decoded frames: its seconds, and the last target's box.
//
// Usage: time-calls FOLDER MODEL THREADS X Y W H [X Y W H]...
#include <chrono>
#include <iomanip>
#include <iostream>

#include "tools/io/image.h"
#include "tools/io/sequence.h"

namespace faf {
namespace {

void run(const std::string& folder, const Model& model, int threads, std::span<char*> numbers) {
  std::vector<io::Image> frames;
  for (const auto& file : io::open_sequence(folder).frames) read_image(file, frames.emplace_back());
  Tracker tracker(model, {.device = {Device::Kind::kCpu},
                          .threads = threads,
                          .max_targets = static_cast<int>(numbers.size() / 4)});
  for (; numbers.size() >= 4; numbers = numbers.subspan(4)) {
    tracker.add(frames[0].view(), {std::stof(numbers[0]), std::stof(numbers[1]),
                                   std::stof(numbers[2]), std::stof(numbers[3])});
  }
  std::cout << std::setprecision(9);
  for (const io::Image& frame : std::span(frames).subspan(1)) {
    const auto start = std::chrono::steady_clock::now();
    const Box box = tracker.track(frame.view()).back().box;
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::cout << took.count() << ' ' << box.x << ' ' << box.y << ' ' << box.w << ' ' << box.h
              << '\n';
  }
}

}  // namespace
}  // namespace faf

int main(int argc, char** argv) {
  try {
    if (argc < 8) throw std::invalid_argument("usage: time-calls FOLDER MODEL THREADS X Y W H...");
    faf::run(argv[1], faf::Model::named(argv[2]), std::stoi(argv[3]), {argv + 4, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
