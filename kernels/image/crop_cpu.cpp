// Vectors run along a row of the output; threads take bands of rows.
#include "kernels/image/crop.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/crop_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

constexpr int kBandRows = 16;

using WordTag = hn::RebindToUnsigned<FloatTag>;

HWY_INLINE Ints splat_int(int value) { return hn::Set(kInts, value); }

// Adds `weight` times the pixels at these byte offsets.
HWY_INLINE void add_pixels(const Frame& frame, Ints offsets, Floats weight, Floats (&colour)[3]) {
  // Pixels are fetched as 4-byte words. The frame's last ones are fetched early and shifted down.
  const int last_word = (frame.height - 1) * frame.row_bytes + frame.width * frame.pixel_bytes - 4;
  const Ints inside = hn::Min(offsets, splat_int(last_word));
  const Ints fetched =
      hn::GatherOffset(kInts, reinterpret_cast<const int32_t*>(frame.pixels), inside);
  const auto early_bits = hn::BitCast(WordTag(), hn::ShiftLeft<3>(hn::Sub(offsets, inside)));
  const Ints words = hn::BitCast(kInts, hn::Shr(hn::BitCast(WordTag(), fetched), early_bits));
  FAF_UNROLL
  for (int c = 0; c < 3; ++c) {
    const Ints level =
        hn::And(hn::ShiftRightSame(words, 8 * frame.colour_offsets[c]), splat_int(255));
    colour[c] = hn::MulAdd(weight, hn::ConvertTo(kFloats, level), colour[c]);
  }
}

// The byte offsets of the two neighbours along one axis, and the second one's share.
struct Neighbours {
  Ints first, second;
  Floats share;
};

HWY_INLINE Neighbours neighbours(Floats position, int count, int step_bytes) {
  const Floats inside = hn::Min(hn::IfThenElseZero(hn::Gt(position, splat(0)), position),
                                splat(static_cast<float>(count - 1)));
  const Ints index = hn::ConvertTo(kInts, inside);
  const Ints first = hn::Mul(index, splat_int(step_bytes));
  const Ints step = hn::IfThenElseZero(hn::Lt(index, splat_int(count - 1)), splat_int(step_bytes));
  return {first, hn::Add(first, step), hn::Sub(inside, hn::ConvertTo(kFloats, index))};
}

HWY_INLINE void add_sample(const Frame& frame, const Affine& map, Floats x, float y, float share,
                           Floats (&colour)[3]) {
  const Vec2 start = map(0, y);
  const Neighbours column =
      neighbours(hn::MulAdd(x, splat(map.right.x), splat(start.x)), frame.width, frame.pixel_bytes);
  const Neighbours row =
      neighbours(hn::MulAdd(x, splat(map.right.y), splat(start.y)), frame.height, frame.row_bytes);
  const Floats lower = hn::Mul(splat(share), row.share);
  const Floats upper = hn::Sub(splat(share), lower);
  const Floats left = hn::Sub(splat(1), column.share);
  add_pixels(frame, hn::Add(row.first, column.first), hn::Mul(upper, left), colour);
  add_pixels(frame, hn::Add(row.first, column.second), hn::Mul(upper, column.share), colour);
  add_pixels(frame, hn::Add(row.second, column.first), hn::Mul(lower, left), colour);
  add_pixels(frame, hn::Add(row.second, column.second), hn::Mul(lower, column.share), colour);
}

void crop_band(const Crop& op, int target, int band) {
  const Frame frame = *op.frame[target];
  const Window window = *op.window[target];
  for (int y = band * kBandRows; y < std::min((band + 1) * kBandRows, op.out.height); ++y) {
    float* const out = op.out.of<float>(target) + y * op.out.width * kImageChannels;
    for (int x = 0; x < op.out.width; x += kLanes) {
      const Floats columns = hn::Iota(kFloats, x);
      const auto row = static_cast<float>(y);
      Floats colour[3] = {splat(0), splat(0), splat(0)};
      add_sample(frame, window.first, columns, row, window.share, colour);
      if (window.share < 1)
        add_sample(frame, window.second, columns, row, 1 - window.share, colour);
      FAF_UNROLL
      for (int c = 0; c < 3; ++c) {
        colour[c] = hn::MulAdd(colour[c], splat(op.gain[c]), splat(op.offset[c]));
      }
      hn::StoreInterleaved4(colour[0], colour[1], colour[2], splat(0), kFloats,
                            out + x * kImageChannels);
    }
  }
}

}  // namespace

void run_crop(const Crop& op, cpu::Context& context) {
  context.for_each(op.batch, ceil_div(op.out.height, kBandRows),
                   [&](int target, int band, cpu::Scratch) { crop_band(op, target, band); });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_crop);
void run(const Crop& op, cpu::Context& context) { HWY_DYNAMIC_DISPATCH(run_crop)(op, context); }

}  // namespace faf::ops
#endif
