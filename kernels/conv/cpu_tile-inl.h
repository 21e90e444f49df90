// The CPU convolutions' register tile: kTileRows pixels by one or two vectors of output channels.
#if defined(FAF_CPU_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FAF_CPU_TILE_INL_H
#undef FAF_CPU_TILE_INL_H
#else
#define FAF_CPU_TILE_INL_H
#endif

#include <cstring>

#include "kernels/conv/cpu_arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

// Staged input: padded, and perhaps quantised. Each row of the kernel covers a run of it.
template <class Arithmetic>
struct Patch {
  using Word = hn::TFromD<typename Arithmetic::Tag>;

  Arithmetic arithmetic;
  const uint8_t* staged;
  int row_bytes;
  const Word* weights;
  cpu::PanelShape panel;

  const Word* weights_of(int channel) const {
    return weights + channel / cpu::kPanelChannels * panel.words + channel % cpu::kPanelChannels;
  }
  HWY_INLINE typename Arithmetic::Decoder decoder(int channel) const {
    return arithmetic.decoder(weights_of(channel) +
                              panel.kernel_rows * panel.run * cpu::kPanelChannels);
  }
};

// The inner loop, out of line so that it has all the registers. Check its code after a change:
// flattened into one loop, GCC 12 spills the integer sums at every step.
// Pixel p's window starts window_at[p] bytes into the patch. The tile is [pixel][vector].
template <int kRows, int kVectors, class Arithmetic, class Word = typename Patch<Arithmetic>::Word>
HWY_NOINLINE void sum_rows(const Patch<Arithmetic>& patch, const int* window_at,
                           const Word* weights, Word* HWY_RESTRICT tile) {
  using Vector = hn::Vec<typename Arithmetic::Tag>;
  const typename Arithmetic::Tag tag;
  const std::ptrdiff_t vector_step = kLanes == cpu::kPanelChannels ? patch.panel.words : kLanes;
  const uint8_t* windows[kRows];
  Vector sums[kRows][kVectors];
  FAF_UNROLL
  for (int p = 0; p < kRows; ++p) {
    windows[p] = patch.staged + window_at[p];
    FAF_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[p][v] = hn::Zero(tag);
  }
  const int run_bytes = patch.panel.run * cpu::kWordBytes;
  std::ptrdiff_t at = 0;
  for (int row = 0; row < patch.panel.kernel_rows; ++row, at += patch.row_bytes - run_bytes) {
    for (const std::ptrdiff_t end = at + run_bytes; at < end;
         at += cpu::kWordBytes, weights += cpu::kPanelChannels) {
      Vector factors[kVectors];
      FAF_UNROLL
      for (int v = 0; v < kVectors; ++v) factors[v] = hn::LoadU(tag, weights + v * vector_step);
      FAF_UNROLL
      for (int p = 0; p < kRows; ++p) {
        Word word;  // The stem's windows are not aligned.
        std::memcpy(&word, windows[p] + at, sizeof word);
        const Vector input = hn::Set(tag, word);
        FAF_UNROLL
        for (int v = 0; v < kVectors; ++v)
          sums[p][v] = Arithmetic::step(input, factors[v], sums[p][v]);
      }
    }
  }
  FAF_UNROLL
  for (int p = 0; p < kRows; ++p) {
    FAF_UNROLL
    for (int v = 0; v < kVectors; ++v)
      hn::Store(sums[p][v], tag, tile + (p * kVectors + v) * kLanes);
  }
}

// The lowest tile that holds this many pixels, up to kTileRows. Under four, latency is the limit.
template <int kVectors, class Arithmetic, class Word>
HWY_INLINE void sum_tile(const Patch<Arithmetic>& patch, const int* window_at, int pixels,
                         const Word* weights, Word* tile) {
  if (pixels > kTileRows - 2) return sum_rows<kTileRows, kVectors>(patch, window_at, weights, tile);
  if (pixels > 4) return sum_rows<kTileRows - 2, kVectors>(patch, window_at, weights, tile);
  sum_rows<4, kVectors>(patch, window_at, weights, tile);
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
