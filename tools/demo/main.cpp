// Renders a sequence into a folder, tracks it from the files, and draws the result.
#include <stb/stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>

#include "tools/demo/scene.h"
#include "tools/io/box_file.h"
#include "tools/io/box_text.h"
#include "tools/io/output_file.h"
#include "tools/track/draw.h"
#include "tools/track/job.h"

namespace faf::demo {
namespace {

namespace fs = std::filesystem;

constexpr int kFrames = 100;
constexpr int kSheetSide = 3;  // The overlay shows 3 x 3 frames.
constexpr float kPassingOverlap = 0.6F;

void write_sequence(const Scene& scene, const fs::path& folder) {
  fs::create_directories(folder);
  std::ofstream truth(folder / "groundtruth_rect.txt");
  for (int frame = 0; frame < kFrames; ++frame) {
    io::write_file(folder / "img" / faf::format("{}.jpg", frame + 1),
                   io::encode_jpeg(scene.render(frame)));
    truth << io::to_text(scene.truth(frame)) << '\n';
  }
}

void write_overlay(const Scene& scene, const std::vector<io::Region>& boxes, const fs::path& path) {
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
  if (stbi_write_png(path.c_str(), sheet.width, sheet.height, 3, sheet.rgb.data(), 0) == 0)
    throw io::system_file_error(path);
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
  write_overlay(scene, boxes, folder / "overlay.png");

  std::cout << faf::format(
      "Tracked {} frames in {} on {}\nmean overlap: {:.3f}\n"
      "speed: {:.1f} fps, decoding included\noverlay: {} (green: tracked, white: truth)\n",
      kFrames, folder.string(), summary.device, mean_overlap,
      (kFrames - 1) / summary.later_frames_seconds, (folder / "overlay.png").string());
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
