#include "kernels/tensor/strided.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tensor/strided_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

constexpr int kSquare = 4;

HWY_INLINE void transpose_square(const float* from, std::ptrdiff_t from_step, float* to,
                                 std::ptrdiff_t to_step) {
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < kSquare * kSquare; ++i)
    to[i / kSquare * to_step + i % kSquare] = from[i % kSquare * from_step + i / kSquare];
#else
  const hn::Full128<float> tag;
  const auto a = hn::LoadU(tag, from);
  const auto b = hn::LoadU(tag, from + from_step);
  const auto c = hn::LoadU(tag, from + 2 * from_step);
  const auto d = hn::LoadU(tag, from + 3 * from_step);
  const auto ac_low = hn::InterleaveLower(tag, a, c);
  const auto bd_low = hn::InterleaveLower(tag, b, d);
  const auto ac_high = hn::InterleaveUpper(tag, a, c);
  const auto bd_high = hn::InterleaveUpper(tag, b, d);
  hn::StoreU(hn::InterleaveLower(tag, ac_low, bd_low), tag, to);
  hn::StoreU(hn::InterleaveUpper(tag, ac_low, bd_low), tag, to + to_step);
  hn::StoreU(hn::InterleaveLower(tag, ac_high, bd_high), tag, to + 2 * to_step);
  hn::StoreU(hn::InterleaveUpper(tag, ac_high, bd_high), tag, to + 3 * to_step);
#endif
}

// Calls square(channel, x) all over a row, for a few planes at a time. The last squares overlap.
template <class Square>
HWY_INLINE void for_each_square(int channels, int width, const Square& square) {
  constexpr int kRun = 64;  // Cells, whose lines stay in L1 until all of their channels are done.
  for (int first = 0; first < width; first += kRun) {
    const int end = std::min(first + kRun, width);
    for (int c = 0; c < channels; c += kSquare) {
      for (int x = first; x < end; x += kSquare)
        square(std::min(c, channels - kSquare), std::min(x, width - kSquare));
    }
  }
}

void copy_row(const Strided from, const Strided to, int y) {
  const float* const source = from.at(0, 0, y, 0);
  float* const target = to.at(0, 0, y, 0);
  const bool has_square = std::min(from.channels, from.width) >= kSquare;
  if (from.channel_step == 1 && to.channel_step == 1 && from.channels >= kLanes) {
    for (int x = 0; x < from.width; ++x) {
      for (int c = 0; c < from.channels; c += kLanes) {
        const int at = std::min(c, from.channels - kLanes);
        store(load(source + x * from.x_step + at), target + x * to.x_step + at);
      }
    }
  } else if (has_square && from.x_step == 1 && to.channel_step == 1) {
    for_each_square(from.channels, from.width, [&](int c, int x) HWY_ATTR {
      transpose_square(source + c * from.channel_step + x, from.channel_step,
                       target + x * to.x_step + c, to.x_step);
    });
  } else if (has_square && from.channel_step == 1 && to.x_step == 1) {
    for_each_square(from.channels, from.width, [&](int c, int x) HWY_ATTR {
      transpose_square(source + x * from.x_step + c, from.x_step, target + c * to.channel_step + x,
                       to.channel_step);
    });
  } else {
    for (int x = 0; x < from.width; ++x) {
      for (int c = 0; c < from.channels; ++c) *to.at(0, c, y, x) = *from.at(0, c, y, x);
    }
  }
}

}  // namespace

void copy_rows(const Strided& from, const Strided& to) {
  for (int y = 0; y < from.height; ++y) copy_row(from, to, y);
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(copy_rows);
void cpu::copy_cells(Strided from, Strided to) {
  if (from.y_step == from.width * from.x_step && to.y_step == to.width * to.x_step) {
    from.width = to.width = from.cells();
    from.height = to.height = 1;
  }
  HWY_DYNAMIC_DISPATCH(copy_rows)(from, to);
}

}  // namespace faf::ops
#endif
