#include <cmath>

#include "tests/cases/cases.h"

namespace faf::cases {
namespace {

struct CropShape {
  int side;
  ops::Frame frame;  // Without pixels.
  ops::Window window;
};

reference::Transform transform(const ops::Affine& a, ops::Vec2 corner) {
  return {a.origin.x - corner.x, a.origin.y - corner.y, a.right.x, a.right.y, a.down.x, a.down.y};
}

// It ends with the last pixel, so that a sanitizer sees any read past it.
std::vector<uint8_t> draw_plane(Rig& rig, const ops::Frame& frame, int rows) {
  std::vector<uint8_t> plane((rows - 1) * frame.row_bytes + frame.width * frame.pixel_bytes);
  for (uint8_t& level : plane) level = static_cast<uint8_t>(rig.draw(0, 255));
  return plane;
}

// Gives the frame its planes, and returns their colours.
Grid draw_image(Rig& rig, ops::Frame& frame) {
  const bool nv12 = frame.yuv.red_v != 0;
  const bool bt709 = frame.yuv.red_v == ops::kBt709.red_v;
  const std::vector<uint8_t> pixels = draw_plane(rig, frame, frame.height);
  const std::vector<uint8_t> chroma = draw_plane(rig, frame, (frame.height + 1) / 2);
  frame.pixels = rig.backend.upload(pixels);
  if (nv12) frame.chroma = rig.backend.upload(chroma);
  Grid image = {frame.height, frame.width, ops::kImageChannels};
  for (int y = 0; y < frame.height; ++y) {
    for (int x = 0; x < frame.width; ++x) {
      const uint8_t* const pixel = &pixels[y * frame.row_bytes + x * frame.pixel_bytes];
      const uint8_t* const pair = &chroma[y / 2 * frame.row_bytes + x / 2 * 2];
      for (int c = 0; c < 3; ++c) {
        image.at(y, x, c) =
            nv12 ? reference::yuv_to_rgb(*pixel, pair[0], pair[1], bt709 ? 0.2126 : 0.299,
                                         bt709 ? 0.0722 : 0.114)[c]
                 : pixel[frame.colour_offsets[c]];
      }
    }
  }
  return image;
}

void build_crop(Rig& rig, const CropShape& shape) {
  ops::Frame frame = shape.frame;
  const Grid image = draw_image(rig, frame);
  std::vector<ops::Window> windows(rig.batch.size, shape.window);
  for (int target = 0; target < rig.batch.size; ++target)
    windows[target].first.origin.x += 1.25F * static_cast<float>(target);

  const Array out = rig.map(shape.side, shape.side, ops::kImageChannels);
  const ops::Crop op = {rig.batch,
                        {rig.backend.upload(std::vector{frame})},
                        ops::packed(rig.backend.upload(windows), 1),
                        out.map,
                        {0.017F, 0.018F, 0.019F},
                        {-2.1F, -2, -1.8F}};
  rig.plan.add("crop", op);
  rig.bytes = static_cast<double>(rig.backend.element_bytes()) * out.count +
              (shape.window.share < 1 ? 24.0 : 12.0) * shape.side * shape.side;
  // Float coordinates in the hundreds are good to about 1e-4 of a pixel.
  rig.expect("out", out, std::max(rig.map_tolerance(), 5e-4), [=](int target) {
    const ops::Window& window = windows[target];
    Values first = warp(image, transform(window.first, frame.origin), shape.side).values;
    const Values second = warp(image, transform(window.second, frame.origin), shape.side).values;
    for (size_t i = 0; i < first.size(); ++i) {
      if (i % 4 < 3)
        first[i] = std::lerp(second[i], first[i], window.share) * op.gain[i % 4] + op.offset[i % 4];
    }
    return first;
  });
}

Case crop(const std::string& name, const CropShape& shape, bool timed = false) {
  return {name, [shape](Rig& rig) { build_crop(rig, shape); }, timed};
}

Case blur(const std::string& name, int height, int width, bool timed = false) {
  const auto build = [=](Rig& rig) {
    constexpr double kSigmas[3][2] = {{3, 1}, {2, 2}, {0, 2.25}};
    const Array sigma =
        rig.array(Array::kFloat, 2, [&](int target, int i) { return kSigmas[target][i]; });
    const Array in = rig.map(height, width, ops::kImageChannels, rig.uniform(-2, 2));
    const Array out = rig.map(height, width, ops::kImageChannels);
    rig.plan.add("blur", ops::Blur{rig.batch, in.map, out.map, sigma.as<ops::Vec2>()});
    rig.bytes = 2.0 * static_cast<double>(rig.backend.element_bytes()) * in.count;
    rig.expect("out", out, rig.map_tolerance(), [=](int t) {
      return reference::blur(in.grid(t), sigma.start[t][0], sigma.start[t][1]).values;
    });
  };
  return {name, build, timed};
}

}  // namespace

Cases image_cases() {
  const ops::Frame vga = {nullptr, 640, 480, 1920, 3, {0, 1, 2}};
  const ops::Affine upright = {{150.3F, 90.7F}, {1.2F, 0}, {0, 1.2F}};
  const ops::Affine turned = {{400, -20}, {-0.9F, 0.5F}, {0.5F, 0.9F}};
  return {
      crop("crop, resize, normalise", {kCrop, vga, {upright}}, true),
      crop("augment/rotate and mirror", {kCrop, vga, {turned}}, true),
      crop("augment/sample fusion",
           {kCrop, vga, {upright, {{100, 120}, {1.2F, 0}, {0, 1.2F}}, 0.3F}}, true),
      blur("augment/blur", kCrop, kCrop, true),
      crop("crop past every border, padded BGR",
           {32, {nullptr, 21, 13, 70, 3, {2, 1, 0}}, {{{-9.5F, -7.25F}, {1.3F, 0}, {0, 0.9F}}}}),
      crop("crop of 2 x 2 grey",
           {16, {nullptr, 2, 2, 2, 1, {0, 0, 0}}, {{{-1, -0.4F}, {0.15F, 0}, {0, 0.15F}}}}),
      crop("crop of RGBA, shrunk and fused", {48,
                                              {nullptr, 300, 200, 1200, 4, {0, 1, 2}},
                                              {{{-30, -30}, {7.5F, 1}, {-1, 7.5F}}, turned, 0.6F}}),
      crop("crop of a part of a frame, mirrored",
           {32,
            {nullptr, 40, 30, 120, 3, {0, 1, 2}, nullptr, {}, {100, 50}},
            {{{138, 49}, {-1.1F, 0}, {0, 1.1F}}}}),
      crop("crop of NV12", {32,
                            {nullptr, 26, 18, 29, 1, {}, nullptr, ops::kBt601},
                            {{{-4, -3.3F}, {1.1F, 0}, {0, 0.8F}}}}),
      crop("crop of the smallest NV12, BT.709", {16,
                                                 {nullptr, 4, 4, 4, 1, {}, nullptr, ops::kBt709},
                                                 {{{-1, -0.4F}, {0.3F, 0.05F}, {0, 0.35F}}}}),
      blur("blur wider than the image", 3, 16),
  };
}

}  // namespace faf::cases
