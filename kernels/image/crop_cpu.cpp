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

constexpr int kBandRows = 32;

using WordTag = hn::RebindToUnsigned<FloatTag>;

HWY_INLINE Ints splat_int(int value) { return hn::Set(kInts, value); }

// Four bytes from each offset. A plane's last ones are fetched early and shifted down.
HWY_INLINE Ints gather_words(const uint8_t* plane, int plane_bytes, Ints offsets) {
  const Ints inside = hn::Min(offsets, splat_int(plane_bytes - 4));
  const Ints fetched = hn::GatherOffset(kInts, reinterpret_cast<const int32_t*>(plane), inside);
  const auto early_bits = hn::BitCast(WordTag(), hn::ShiftLeft<3>(hn::Sub(offsets, inside)));
  return hn::BitCast(kInts, hn::Shr(hn::BitCast(WordTag(), fetched), early_bits));
}

HWY_INLINE Floats byte_of(Ints words, int index) {
  return hn::ConvertTo(kFloats, hn::And(hn::ShiftRightSame(words, 8 * index), splat_int(255)));
}

HWY_INLINE void read_pixels(const Frame& frame, Ints x, Ints y, Floats (&colour)[3]) {
  const auto bytes = [&](int rows) {
    return (rows - 1) * frame.row_bytes + frame.width * frame.pixel_bytes;
  };
  const Ints row_bytes = splat_int(frame.row_bytes);
  const Ints words =
      gather_words(frame.pixels, bytes(frame.height),
                   hn::Add(hn::Mul(y, row_bytes), hn::Mul(x, splat_int(frame.pixel_bytes))));
  if (frame.chroma == nullptr) {
    FAF_UNROLL
    for (int c = 0; c < 3; ++c) colour[c] = byte_of(words, frame.colour_offsets[c]);
    return;
  }
  const Ints pairs =
      gather_words(frame.chroma, bytes(frame.height / 2),
                   hn::Add(hn::Mul(hn::ShiftRight<1>(y), row_bytes), hn::And(x, splat_int(-2))));
  const Floats luma = hn::Mul(hn::Sub(byte_of(words, 0), splat(kLumaBlack)), splat(kLumaGain));
  const Floats u = hn::Sub(byte_of(pairs, 0), splat(kChromaZero));
  const Floats v = hn::Sub(byte_of(pairs, 1), splat(kChromaZero));
  colour[0] = hn::MulAdd(v, splat(frame.yuv.red_v), luma);
  colour[1] =
      hn::MulAdd(v, splat(frame.yuv.green_v), hn::MulAdd(u, splat(frame.yuv.green_u), luma));
  colour[2] = hn::MulAdd(u, splat(frame.yuv.blue_u), luma);
  FAF_UNROLL
  for (int c = 0; c < 3; ++c) colour[c] = hn::Min(hn::Max(colour[c], splat(0)), splat(255));
}

// The two neighbours along one axis, and their shares.
struct Neighbours {
  Ints index[2];
  Floats share[2];
};

HWY_INLINE Neighbours neighbours(Floats position, float origin, int count) {
  position = hn::Sub(position, splat(origin));
  const Floats inside = hn::Min(hn::IfThenElseZero(hn::Gt(position, splat(0)), position),
                                splat(static_cast<float>(count - 1)));
  const Ints index = hn::Min(hn::ConvertTo(kInts, inside), splat_int(count - 2));
  const Floats share = hn::Sub(inside, hn::ConvertTo(kFloats, index));
  return {{index, hn::Add(index, splat_int(1))}, {hn::Sub(splat(1), share), share}};
}

HWY_INLINE void add_sample(const Frame& frame, const Affine& map, Floats x, float y, float share,
                           Floats (&sums)[3]) {
  const Vec2 start = map(0, y);
  const Neighbours column =
      neighbours(hn::MulAdd(x, splat(map.right.x), splat(start.x)), frame.origin.x, frame.width);
  const Neighbours row =
      neighbours(hn::MulAdd(x, splat(map.right.y), splat(start.y)), frame.origin.y, frame.height);
  FAF_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    Floats colour[3];
    read_pixels(frame, column.index[corner % 2], row.index[corner / 2], colour);
    const Floats weight =
        hn::Mul(hn::Mul(splat(share), row.share[corner / 2]), column.share[corner % 2]);
    FAF_UNROLL
    for (int c = 0; c < 3; ++c) sums[c] = hn::MulAdd(weight, colour[c], sums[c]);
  }
}

void gather_rows(const Crop& op, int target, int first, int end) {
  const Frame frame = *op.frame[target];
  const Window window = op.window_of(target);
  for (int y = first; y < end; ++y) {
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

#if HWY_TARGET != HWY_SCALAR
// Gathers are slow, and an upright window needs none: blend the two rows under an output row, then
// each pixel's two neighbours in that line. It pays while the crop skips few columns.
bool suits_lines(const Frame& frame, const Window& window) {
  return frame.chroma == nullptr && window.share == 1 && window.first.right.y == 0 &&
         window.first.down.x == 0 && std::abs(window.first.right.x) <= 6;
}

void blend_rows(const uint8_t* upper, const uint8_t* lower, float share, int count, float* line) {
  const hn::Rebind<uint8_t, FloatTag> bytes;
  const auto blend = [&](const uint8_t* above, const uint8_t* below, float* out) HWY_ATTR {
    const Floats top = hn::ConvertTo(kFloats, hn::PromoteTo(kInts, hn::LoadU(bytes, above)));
    const Floats bottom = hn::ConvertTo(kFloats, hn::PromoteTo(kInts, hn::LoadU(bytes, below)));
    store(hn::MulAdd(splat(share), hn::Sub(bottom, top), top), out);
  };
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) blend(upper + i, lower + i, line + i);
  uint8_t tails[2][kLanes] = {};
  std::copy(upper + i, upper + count, tails[0]);
  std::copy(lower + i, lower + count, tails[1]);
  blend(tails[0], tails[1], line + i);
  store(splat(0), line + i + kLanes);  // A pixel is read as four floats, whatever its size.
}

void blend_lines(const Crop& op, int target, int first, int end, cpu::Scratch scratch) {
  const Frame frame = *op.frame[target];
  const Affine map = op.window_of(target).first;
  const int width = op.out.width;
  auto* const columns = scratch.take<int>(width);
  auto* const shares = scratch.take<float>(width);
  for (int x = 0; x < width; x += kLanes) {
    const Neighbours column =
        neighbours(hn::MulAdd(hn::Iota(kFloats, x), splat(map.right.x), splat(map.origin.x)),
                   frame.origin.x, frame.width);
    hn::StoreU(hn::Mul(column.index[0], splat_int(frame.pixel_bytes)), kInts, columns + x);
    store(column.share[1], shares + x);
  }
  const int left = std::min(columns[0], columns[width - 1]);
  const int count = std::abs(columns[width - 1] - columns[0]) + 2 * frame.pixel_bytes;
  auto* const line = scratch.take<float>(count + 2 * kLanes);

  const hn::FixedTag<float, kImageChannels> pixel;
  const int32_t order[] = {frame.colour_offsets[0], frame.colour_offsets[1],
                           frame.colour_offsets[2], 0};
  const float factors[][kImageChannels] = {{op.gain[0], op.gain[1], op.gain[2], 0},
                                           {op.offset[0], op.offset[1], op.offset[2], 0}};
  const auto to_rgb = hn::SetTableIndices(pixel, order);
  const auto gain = hn::LoadU(pixel, factors[0]);
  const auto offset = hn::LoadU(pixel, factors[1]);
  for (int y = first; y < end; ++y) {
    const Neighbours row =
        neighbours(splat(map(0, static_cast<float>(y)).y), frame.origin.y, frame.height);
    const uint8_t* const upper = frame.pixels + hn::GetLane(row.index[0]) * frame.row_bytes + left;
    blend_rows(upper, upper + frame.row_bytes, hn::GetLane(row.share[1]), count, line);
    float* const out = op.out.of<float>(target) + y * width * kImageChannels;
    for (int x = 0; x < width; ++x) {
      const float* const at = line + (columns[x] - left);
      const auto near = hn::LoadU(pixel, at);
      const auto blended = hn::MulAdd(
          hn::Set(pixel, shares[x]), hn::Sub(hn::LoadU(pixel, at + frame.pixel_bytes), near), near);
      hn::StoreU(hn::MulAdd(hn::TableLookupLanes(blended, to_rgb), gain, offset), pixel,
                 out + x * kImageChannels);
    }
  }
}
#endif

void crop_band(const Crop& op, int target, int band, [[maybe_unused]] cpu::Scratch scratch) {
  const int first = band * kBandRows;
  const int end = std::min(first + kBandRows, op.out.height);
#if HWY_TARGET != HWY_SCALAR
  if (suits_lines(*op.frame[target], op.window_of(target)))
    return blend_lines(op, target, first, end, scratch);
#endif
  gather_rows(op, target, first, end);
}

}  // namespace

void run_crop(const Crop& op, cpu::Context& context) {
  context.for_each(
      op.batch, ceil_div(op.out.height, kBandRows),
      [&](int target, int band, cpu::Scratch scratch) { crop_band(op, target, band, scratch); });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_crop);
void run(const Crop& op, cpu::Context& context) { HWY_DYNAMIC_DISPATCH(run_crop)(op, context); }

}  // namespace faf::ops
#endif
