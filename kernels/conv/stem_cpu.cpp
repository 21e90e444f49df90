// A task makes a band of pooled rows. Pixels are staged without their fourth channel, which saves a
// seventh of the products. Scaling, bias and ReLU keep the order of values, so the maximum is taken
// of the raw sums, and they are applied to a quarter as many.
#include "kernels/conv/stem.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/conv/stem_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/conv/cpu_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

constexpr int kPad = Stem::kSize / 2;

// A convolved row between two bands is made twice.
int band_rows(const Map& out) { return ceil_div(out.height, out.height > 48 ? 8 : 4); }

// The input under these convolved rows, as three channels inside a border of zeros.
Rows compact_rows(const Stem& op, int target, int first, int end, cpu::Scratch& scratch) {
  const int count = 2 * (end - 1 - first) + Stem::kSize;
  const int length =
      ceil_div((op.in.width + 2 * kPad) * Stem::kInputs, kRowMultiple) * kRowMultiple;
  auto* const rows = scratch.take<float>(count * length);
  for (int i = 0; i < count; ++i) {
    const int y = 2 * first - kPad + i;
    float* out = rows + i * length;
    if (y >= 0 && y < op.in.height) {
      out = std::fill_n(out, kPad * Stem::kInputs, 0.0F);
      const float* const in = op.in.of<float>(target) + y * op.in.width * kImageChannels;
      FAF_UNROLL
      for (int x = 0, width = op.in.width; x < width; ++x, out += Stem::kInputs)
        std::memcpy(out, in + x * kImageChannels, kImageChannels * sizeof(float));
    }
    std::fill(out, rows + (i + 1) * length, 0.0F);
  }
  return {rows, count, length, length};
}

// Pools one row of channels' sums as the convolved rows arrive.
template <int kVectors, class Arithmetic>
void pool_channels(const Stem& op, const Patch<Arithmetic>& patch, int first_row, int end_row,
                   int channel, float* out, cpu::Scratch scratch) {
  using Word = typename Patch<Arithmetic>::Word;
  const typename Arithmetic::Tag tag;
  constexpr int kPixelWords = kVectors * kLanes;
  const int width = op.out.width;
  const int depth = op.out.channels;
  // One spare pixel comes first, to stand for the padding.
  Word* const sums = scratch.take<Word>((2 * width + kTileRows + 1) * kPixelWords) + kPixelWords;
  Word* const largest = scratch.take<Word>(width * kPixelWords);
  for (int y = first_row; y < end_row; ++y) {
    for (int x = 0; x < 2 * width; x += kTileRows) {
      int window_at[kTileRows];
      FAF_UNROLL
      for (int p = 0; p < kTileRows; ++p) {
        window_at[p] = 2 * ((y - first_row) * patch.row_bytes +
                            (x + p) * Stem::kInputs * value_bytes(Arithmetic::kKind));
      }
      sum_tile<kVectors>(patch, window_at, 2 * width - x, patch.weights_of(channel),
                         sums + x * kPixelWords);
    }
    std::copy_n(sums, kPixelWords, sums - kPixelWords);
    const bool starts = y == first_row;
    const bool ends = y % 2 == 1 && !starts;  // An odd row also starts the next window.
    for (int v = 0; v < kPixelWords; v += kLanes) {
      const auto decoder = patch.decoder(channel + v);
      const Floats bias = load(op.bias + channel + v);
      for (int x = 0; x < width; ++x) {
        const Word* const middle = sums + 2 * x * kPixelWords + v;
        const auto across = hn::Max(
            hn::Max(hn::Load(tag, middle - kPixelWords), hn::Load(tag, middle + kPixelWords)),
            hn::Load(tag, middle));
        Word* const so_far = largest + x * kPixelWords + v;
        const auto both = starts ? across : hn::Max(across, hn::Load(tag, so_far));
        hn::Store(ends ? across : both, tag, so_far);
        if (ends) {
          store(hn::Max(splat(0), hn::Add(decoder(both), bias)),
                out + (y / 2 * width + x) * depth + channel + v);
        }
      }
    }
  }
}

template <class Arithmetic>
void make_band(const Stem& op, int target, int band, cpu::Scratch scratch) {
  const int first_row = std::max(2 * band * band_rows(op.out) - 1, 0);
  const int end_row = 2 * std::min((band + 1) * band_rows(op.out), op.out.height);
  const Rows rows = compact_rows(op, target, first_row, end_row, scratch);
  const Arithmetic arithmetic(rows);
  const int row_bytes = rows.length * value_bytes(Arithmetic::kKind);
  // A tile that hangs over the end of the last row reads on, and its extra sums are not used.
  constexpr int kOverhang = 2 * kTileRows * Stem::kInputs * cpu::kWordBytes;
  auto* const staged = scratch.take<uint8_t>(rows.count * row_bytes + kOverhang);
  arithmetic.stage(rows.first, rows.count * rows.length, staged);
  std::memset(staged + rows.count * row_bytes, 0, kOverhang);
  const Patch<Arithmetic> patch = {arithmetic, staged, row_bytes,
                                   static_cast<const typename Patch<Arithmetic>::Word*>(op.weights),
                                   cpu::PanelShape(Stem::kSize, Stem::kInputs, Arithmetic::kKind)};

  float* const out = op.out.of<float>(target);
  int channel = 0;
  for (; channel + 2 * kLanes <= op.out.channels; channel += 2 * kLanes)
    pool_channels<2>(op, patch, first_row, end_row, channel, out, scratch);
  if (channel < op.out.channels)
    pool_channels<1>(op, patch, first_row, end_row, channel, out, scratch);
}

}  // namespace

void run_stem(const Stem& op, cpu::Context& context, cpu::ConvArithmetic arithmetic) {
  with_arithmetic(arithmetic, [&]<class Arithmetic>(std::type_identity<Arithmetic>) {
    context.for_each(op.batch, ceil_div(op.out.height, band_rows(op.out)),
                     [&](int target, int band, cpu::Scratch scratch) {
                       make_band<Arithmetic>(op, target, band, scratch);
                     });
  });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_stem);
void run(const Stem& op, cpu::Context& context, cpu::ConvArithmetic arithmetic) {
  HWY_DYNAMIC_DISPATCH(run_stem)(op, context, arithmetic);
}

}  // namespace faf::ops
#endif
