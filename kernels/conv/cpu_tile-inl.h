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
template <int kVectors, class Arithmetic, class Word = typename Patch<Arithmetic>::Word>
HWY_NOINLINE void sum_tile(const Patch<Arithmetic>& patch, const int* window_at,
                           const Word* weights, Word* HWY_RESTRICT tile) {
  using Vector = hn::Vec<typename Arithmetic::Tag>;
  const typename Arithmetic::Tag tag;
  const std::ptrdiff_t vector_step = kLanes == cpu::kPanelChannels ? patch.panel.words : kLanes;
  const uint8_t* windows[kTileRows];
  Vector sums[kTileRows][kVectors];
  FAF_UNROLL
  for (int p = 0; p < kTileRows; ++p) {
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
      for (int p = 0; p < kTileRows; ++p) {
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
  for (int p = 0; p < kTileRows; ++p) {
    FAF_UNROLL
    for (int v = 0; v < kVectors; ++v)
      hn::Store(sums[p][v], tag, tile + (p * kVectors + v) * kLanes);
  }
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
