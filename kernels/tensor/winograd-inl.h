// F(4 x 4, 3 x 3) of Lavin and Gray (2016), which has a quarter of the products. A tile's window of
// the input, and a kernel, each map to 6 x 6 points. The points' products, summed over the
// channels, map back to the tile's outputs. Each map works on one vector of channels.
#if defined(FAF_WINOGRAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FAF_WINOGRAD_INL_H
#undef FAF_WINOGRAD_INL_H
#else
#define FAF_WINOGRAD_INL_H
#endif

#include <numbers>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

// A square of vectors in memory.
struct Square {
  float* first;
  std::ptrdiff_t down, across;

  float* at(int y, int x) const { return first + y * down + x * across; }
};

// The points are 0, +-a, +-1/a and infinity. With a^2 = 1/2 that rounds less than +-1 and +-2.
struct Winograd {
  static constexpr int kTileSide = 4;
  static constexpr int kWindow = 6;
  static constexpr int kPoints = kWindow * kWindow;

  static HWY_NOINLINE void map_window(const Square from, const Square to) {
    along_both_axes<6, 6>(from, to, [](const Floats* d, Floats* r) HWY_ATTR {
      r[0] = hn::NegMulAdd(splat(2.5F), d[2], hn::Add(d[0], d[4]));
      both_signs(hn::NegMulAdd(splat(2), d[2], d[4]), kA, hn::NegMulAdd(splat(2), d[1], d[3]),
                 r + 1);
      both_signs(hn::NegMulAdd(splat(0.5F), d[2], d[4]), kB, hn::NegMulAdd(splat(0.5F), d[1], d[3]),
                 r + 3);
      r[5] = hn::NegMulAdd(splat(2.5F), d[3], hn::Add(d[1], d[5]));
    });
  }

  static HWY_NOINLINE void map_kernel(const Square from, const Square to) {
    along_both_axes<3, 6>(from, to, [](const Floats* g, Floats* r) HWY_ATTR {
      constexpr float kAtA = -2.0F / 3;
      constexpr float kAtB = 1.0F / 6;
      r[0] = g[0];
      both_signs(hn::Mul(splat(kAtA), hn::MulAdd(splat(0.5F), g[2], g[0])), kA * kAtA, g[1], r + 1);
      both_signs(hn::Mul(splat(kAtB), hn::MulAdd(splat(2), g[2], g[0])), kB * kAtB, g[1], r + 3);
      r[5] = g[2];
    });
  }

  static HWY_NOINLINE void map_back(const Square from, const Square to) {
    along_both_axes<6, 4>(from, to, [](const Floats* m, Floats* r) HWY_ATTR {
      const Floats even_a = hn::Add(m[1], m[2]);
      const Floats even_b = hn::Add(m[3], m[4]);
      const Floats odd_a = hn::Sub(m[1], m[2]);
      const Floats odd_b = hn::Sub(m[3], m[4]);
      r[0] = hn::Add(m[0], hn::Add(even_a, even_b));
      r[1] = hn::MulAdd(splat(kA), odd_a, hn::Mul(splat(kB), odd_b));
      r[2] = hn::MulAdd(splat(0.5F), even_a, hn::Add(even_b, even_b));
      r[3] = hn::MulAdd(splat(kA / 2), odd_a, hn::MulAdd(splat(kB * 2), odd_b, m[5]));
    });
  }

 private:
  static constexpr float kB = std::numbers::sqrt2_v<float>;
  static constexpr float kA = kB / 2;

  static HWY_INLINE void both_signs(Floats even, float factor, Floats odd, Floats* pair) {
    pair[0] = hn::MulAdd(splat(factor), odd, even);
    pair[1] = hn::NegMulAdd(splat(factor), odd, even);
  }

  template <int kFrom, int kTo, class Line>
  static HWY_INLINE void along_both_axes(const Square& from, const Square& to, const Line& line) {
    Floats columns[kFrom][kTo];
    Floats in[kFrom];
    Floats out[kTo];
    FAF_UNROLL
    for (int x = 0; x < kFrom; ++x) {
      FAF_UNROLL
      for (int y = 0; y < kFrom; ++y) in[y] = load(from.at(y, x));
      line(in, columns[x]);
    }
    FAF_UNROLL
    for (int y = 0; y < kTo; ++y) {
      FAF_UNROLL
      for (int x = 0; x < kFrom; ++x) in[x] = columns[x][y];
      line(in, out);
      FAF_UNROLL
      for (int x = 0; x < kTo; ++x) store(out[x], to.at(y, x));
    }
  }
};

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
