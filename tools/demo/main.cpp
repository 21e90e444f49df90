// Renders a sequence into a folder, tracks it from the files, and draws the result.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>

#include "tools/demo/scene.h"
#include "tools/io/box_file.h"
#include "tools/io/box_text.h"
#include "tools/track/draw.h"
#include "tools/track/job.h"

namespace faf::demo {
namespace {

namespace fs = std::filesystem;

constexpr int kFrames = 100;
constexpr int kSheetSide = 3;  // The overlay shows 3 x 3 frames.
constexpr float kPassingOverlap = 0.6F;

void write_sequence(const Scene& scene, const fs::path& folder) {
  fs::create_directories(folder / "img");
  std::ofstream truth(folder / "groundtruth_rect.txt");
  for (int frame = 0; frame < kFrames; ++frame) {
    io::write_image(folder / "img" / (std::to_string(frame + 1) + ".jpg"), scene.render(frame));
    truth << io::to_text(scene.truth(frame)) << '\n';
  }
}

io::Image draw_overlay(const Scene& scene, const std::vector<io::Region>& boxes) {
  io::Image sheet;
  sheet.resize(kSheetSide * scene.width, kSheetSide * scene.height);
  for (int panel = 0; panel < kSheetSide * kSheetSide; ++panel) {
    const int frame = panel * (kFrames - 1) / (kSheetSide * kSheetSide - 1);
    io::Image image = scene.render(frame);
    track::outline(image, boxes[frame].box(), {0, 255, 0}, 3);
    track::outline(image, scene.truth(frame), {255, 255, 255}, 1);
    for (int y = 0; y < scene.height - 2; ++y) {
      std::copy_n(image.pixel(0, y), 3 * (scene.width - 2),
                  sheet.pixel(panel % kSheetSide * scene.width + 1,
                              panel / kSheetSide * scene.height + y + 1));
    }
  }
  return sheet;
}

int run(const fs::path& folder) {
  const Scene scene;
  write_sequence(scene, folder);
  const fs::path out = folder / "boxes.txt";
  const track::Summary summary = track::run({.input = folder, .out = out}, {Model::builtin()});
  const std::vector<io::Region> boxes = io::read_regions(out);
  float mean_overlap = 0;
  for (int frame = 1; frame < kFrames; ++frame)
    mean_overlap += overlap(boxes[frame].box(), scene.truth(frame)) / (kFrames - 1);
  io::write_image(folder / "overlay.png", draw_overlay(scene, boxes));

  std::cout << std::fixed << "Tracked " << kFrames << " frames in " << folder.string() << " on "
            << summary.device << '\n'
            << "mean overlap: " << std::setprecision(3) << mean_overlap << '\n'
            << "speed: " << std::setprecision(1) << (kFrames - 1) / summary.later_frames_seconds
            << " fps, decoding included\n"
            << "overlay: " << (folder / "overlay.png").string()
            << " (green: tracked, white: truth)\n";
  if (mean_overlap < kPassingOverlap) throw std::runtime_error("the tracker lost the target");
  return 0;
}

}  // namespace
}  // namespace faf::demo

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::invalid_argument("give the folder to write to");
    return faf::demo::run(argv[1]);
  } catch (const std::exception& error) {
    std::cerr << "faftrack-demo: " << error.what() << '\n';
    return 1;
  }
}
