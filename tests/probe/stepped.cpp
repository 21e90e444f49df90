// Steps a device and the float CPU path from the same state on every frame, and prints the mean and
// the least overlap of their boxes. Whole tracks would also measure how small differences grow.
//
// Usage: stepped int8|avx2|cuda SEQUENCE...
#include <iostream>
#include <numeric>

#include "runtime/arguments.h"
#include "runtime/backends/backends.h"
#include "runtime/trackers/kinds.h"
#include "tools/io/box_file.h"
#include "tools/io/image.h"
#include "tools/io/sequence.h"

namespace faf::runtime {
namespace {

ops::Box step(Algorithm& tracker, const Image& image) {
  tracker.step({&image, 1});
  const ops::Report report = tracker.reports()[0];
  return ops::Box::around(report.centre, report.size);
}

void add_overlaps(const io::Sequence& sequence, Algorithm& leader, Algorithm& follower,
                  std::vector<float>& overlaps) {
  io::Image pixels;
  read_image(sequence.frames[0], pixels);
  const Box box = io::read_regions(sequence.truth_files.at(0)).at(0).box();
  const ops::Box start = {box.x, box.y, box.w, box.h};
  leader.start(0, 0, describe_image(pixels.view()), start.centre(), start.size());
  for (const auto& frame : std::span(sequence.frames).subspan(1)) {
    read_image(frame, pixels);
    const Image image = describe_image(pixels.view());
    follower.restore(0, 0, leader.save(0));
    overlaps.push_back(overlap(step(leader, image), step(follower, image)));
  }
}

void run(const std::string& device, std::span<char*> sequences) {
  using ops::cpu::ConvArithmetic;
  if (device == "avx2") limit_cpu(CpuInstructions::kAvx2);
  ops::cpu::ThreadPool pool(1);
  const weights::ModelFile model(weights::builtin_faf_model());
  const auto exact = make_cpu_backend(pool, ConvArithmetic::kFloat);
  const auto other =
      device == "cuda" ? make_cuda_backend(0) : make_cpu_backend(pool, ConvArithmetic::kInt8);
  const auto leader = make_algorithm(model, *exact, {}, 1, 0);
  const auto follower = make_algorithm(model, *other, {}, 1, 0);
  std::vector<float> overlaps;
  for (const char* const folder : sequences)
    add_overlaps(io::open_sequence(folder), *leader, *follower, overlaps);
  std::cout << "mean "
            << std::accumulate(overlaps.begin(), overlaps.end(), 0.0) /
                   static_cast<double>(overlaps.size())
            << " least " << std::ranges::min(overlaps) << " over " << overlaps.size()
            << " frames on " << other->name() << '\n';
}

}  // namespace
}  // namespace faf::runtime

int main(int argc, char** argv) {
  try {
    if (argc < 3) throw std::invalid_argument("usage: stepped int8|avx2|cuda SEQUENCE...");
    faf::runtime::run(argv[1], {argv + 2, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
