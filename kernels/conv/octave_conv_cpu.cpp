// A direct convolution. A task makes a band of output rows. For each term it stages the input under
// the band (pooled, padded and perhaps quantised) in cache, then sweeps register tiles over it.
#include "kernels/conv/octave_conv.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/conv/octave_conv_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/conv/cpu_arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

using cpu::kPanelChannels;

struct Range {
  int first, end;

  int size() const { return end - first; }
};

// `rows` counts pooled rows.
const float* pooled_rows(const ConvTerm& term, int target, Range rows, cpu::Scratch& scratch) {
  const int channels = term.in.channels;
  const int in_row = term.in.width * channels;
  const float* in = term.in.of<float>(target) + rows.first * term.pool * in_row;
  int height = rows.size() * term.pool;
  for (int pool = 1, row = in_row; pool < term.pool; pool *= 2, row /= 2, height /= 2) {
    float* const pooled = scratch.take<float>(height * row / 4);
    float* out = pooled;
    for (int y = 0; y < height; y += 2) {
      for (int x = 0; x < row; x += 2 * channels) {
        const float* const top = in + y * row + x;
        for (int c = 0; c < channels; c += kLanes, out += kLanes) {
          const Floats upper = hn::Add(load(top + c), load(top + channels + c));
          const Floats lower = hn::Add(load(top + row + c), load(top + row + channels + c));
          store(hn::Mul(hn::Add(upper, lower), splat(0.25F)), out);
        }
      }
    }
    in = pooled;
  }
  return in;
}

// One term of one band. Pixel p's output is out[p] = base[base_at[p]] + term (+ residual[p]).
struct Pass {
  const float* base;
  const int* base_at;
  const float* residual;
  float* out;
  int pixels, channels;
  float floor;  // 0 for a ReLU.
};

// A term's staged input. Each row of the kernel covers `run` consecutive words of it.
template <class Arithmetic>
struct Patch {
  using Word = hn::TFromD<typename Arithmetic::Tag>;

  Arithmetic arithmetic;
  const Word* words;
  const int* window_at;  // Where each output pixel's window starts, padded to whole tiles.
  const Word* weights;
  int kernel_rows, run, row_words, panel_words;
};

template <class Arithmetic>
Patch<Arithmetic> stage(const ConvTerm& term, int target, Range out_rows, int out_width,
                        cpu::Scratch& scratch) {
  using Word = typename Patch<Arithmetic>::Word;
  const int pad = term.size / 2;
  const int width = term.in.width / term.pool;
  const int row_values = width * term.in.channels;
  const int pixel_words = term.in.channels / cpu::values_per_word(Arithmetic::kKind);
  const int row_words = (width + 2 * pad) * pixel_words;
  const Range rows = {out_rows.first * term.stride - pad,
                      (out_rows.end - 1) * term.stride + pad + 1};
  const Range inside = {std::max(rows.first, 0), std::min(rows.end, term.in.height / term.pool)};

  const float* const source = pooled_rows(term, target, inside, scratch);
  const Arithmetic arithmetic(source, inside.size() * row_values);
  Word* const words = scratch.take<Word>(rows.size() * row_words);
  Word* staged = words;
  for (int y = inside.first; y < inside.end; ++y) {
    Word* const row = words + (y - rows.first) * row_words + pad * pixel_words;
    std::fill(staged, row, arithmetic.zero_word());
    arithmetic.stage(source + (y - inside.first) * row_values, row_values, row);
    staged = row + width * pixel_words;
  }
  std::fill(staged, words + rows.size() * row_words, arithmetic.zero_word());

  const int pixels = out_rows.size() * out_width;
  int* const window_at = scratch.take<int>(pixels + kTileRows);
  for (int y = 0; y < out_rows.size(); ++y) {
    for (int x = 0; x < out_width; ++x) {
      window_at[y * out_width + x] = (y * row_words + x * pixel_words) * term.stride;
    }
  }
  std::fill_n(window_at + pixels, kTileRows, 0);
  return {
      arithmetic, words,
      window_at,  static_cast<const Word*>(term.weights),
      term.size,  term.size * pixel_words,
      row_words,  cpu::panel_words(term.size * term.size * term.in.channels, Arithmetic::kKind)};
}

// From one vector of output channels to the next, in a row of the weights.
template <class Arithmetic>
HWY_INLINE std::ptrdiff_t vector_step(const Patch<Arithmetic>& patch) {
  return kLanes == kPanelChannels ? patch.panel_words : kLanes;
}

// The inner loop, out of line so that it has all the registers. Check its code after a change:
// flattened into one loop, GCC 12 spills the integer sums at every step.
template <int kVectors, class Arithmetic, class Word = typename Patch<Arithmetic>::Word>
HWY_NOINLINE void sum_tile(const Patch<Arithmetic>& patch, const int* window_at,
                           const Word* weights, Word* HWY_RESTRICT tile) {
  using Vector = hn::Vec<typename Arithmetic::Tag>;
  const typename Arithmetic::Tag tag;
  const Word* windows[kTileRows];
  Vector sums[kTileRows][kVectors];
  FAF_UNROLL
  for (int p = 0; p < kTileRows; ++p) {
    windows[p] = patch.words + window_at[p];
    FAF_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[p][v] = hn::Zero(tag);
  }
  std::ptrdiff_t at = 0;
  for (int row = 0; row < patch.kernel_rows; ++row, at += patch.row_words - patch.run) {
    for (const std::ptrdiff_t end = at + patch.run; at < end; ++at, weights += kPanelChannels) {
      Vector factors[kVectors];
      FAF_UNROLL
      for (int v = 0; v < kVectors; ++v)
        factors[v] = hn::LoadU(tag, weights + v * vector_step(patch));
      FAF_UNROLL
      for (int p = 0; p < kTileRows; ++p) {
        const Vector input = hn::Set(tag, windows[p][at]);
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

HWY_INLINE void write(const Pass& pass, int pixel, int channel, Floats term) {
  const int at = pixel * pass.channels + channel;
  Floats values = hn::Add(term, load(pass.base + pass.base_at[pixel] + channel));
  if (pass.residual != nullptr) values = hn::Add(values, load(pass.residual + at));
  store(hn::Max(splat(pass.floor), values), pass.out + at);
}

template <int kVectors, class Arithmetic>
HWY_INLINE void convolve_channels(const Patch<Arithmetic>& patch, const Pass& pass, int channel) {
  using Word = typename Patch<Arithmetic>::Word;
  const Word* const weights =
      patch.weights + channel / kPanelChannels * patch.panel_words + channel % kPanelChannels;
  typename Arithmetic::Decoder decoders[kVectors];
  for (int v = 0; v < kVectors; ++v) {
    decoders[v] = patch.arithmetic.decoder(
        weights + patch.kernel_rows * patch.run * kPanelChannels + v * vector_step(patch));
  }
  for (int first = 0; first < pass.pixels; first += kTileRows) {
    HWY_ALIGN Word tile[kTileRows * kVectors * kLanes];
    sum_tile<kVectors>(patch, patch.window_at + first, weights, tile);
    for (int p = 0; p < std::min(kTileRows, pass.pixels - first); ++p) {
      FAF_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        write(pass, first + p, channel + v * kLanes,
              decoders[v](tile + (p * kVectors + v) * kLanes));
      }
    }
  }
}

template <class Arithmetic>
HWY_NOINLINE void convolve(const Patch<Arithmetic> patch, const Pass pass, Range channels) {
  int channel = channels.first;
  for (; channel + 2 * kLanes <= channels.end; channel += 2 * kLanes)
    convolve_channels<2>(patch, pass, channel);
  if (channel < channels.end) convolve_channels<1>(patch, pass, channel);
}

// What the next term adds to: the bias, the upsampled terms' sum, or the output so far.
struct Base {
  const float* values;
  int row_step, pixel_step;
  int halve;
};

const int* base_offsets(const Base& base, int height, int width, cpu::Scratch& scratch) {
  int* const offsets = scratch.take<int>(height * width);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      offsets[y * width + x] =
          (y >> base.halve) * base.row_step + (x >> base.halve) * base.pixel_step;
    }
  }
  return offsets;
}

// Ends a sum whose terms are all upsampled, which only happens when a path runs alone.
void spread(const Pass& pass, Range channels) {
  for (int p = 0; p < pass.pixels; ++p) {
    for (int c = channels.first; c < channels.end; c += kLanes) write(pass, p, c, splat(0));
  }
}

template <class Arithmetic>
void convolve_band(const ConvSum& sum, bool relu, int target, Range rows, Range channels,
                   cpu::Scratch scratch) {
  const int width = sum.out.width;
  const int depth = sum.out.channels;
  const int band_at = rows.first * width * depth;
  float* const out = sum.out.of<float>(target) + band_at;
  float* const coarse = scratch.take<float>(rows.size() * width * depth / 4);
  Base base = {sum.bias, 0, 0, 0};
  const auto full_pass = [&](bool last, cpu::Scratch& memory) {
    return Pass{base.values,
                base_offsets(base, rows.size(), width, memory),
                last && sum.residual ? sum.residual.of<float>(target) + band_at : nullptr,
                out,
                rows.size() * width,
                depth,
                last && relu ? 0 : -INFINITY};
  };
  for (int i = 0; i < sum.term_count; ++i) {
    const ConvTerm& term = sum.terms[i];
    cpu::Scratch memory = scratch;
    if (term.upsampled) {
      const Range half = {rows.first / 2, rows.end / 2};
      base.halve = 0;
      const Pass pass = {base.values,
                         base_offsets(base, half.size(), width / 2, memory),
                         nullptr,
                         coarse,
                         half.size() * width / 2,
                         depth,
                         -INFINITY};
      convolve(stage<Arithmetic>(term, target, half, width / 2, memory), pass, channels);
      base = {coarse, width / 2 * depth, depth, 1};
    } else {
      const Pass pass = full_pass(i + 1 == sum.term_count, memory);
      convolve(stage<Arithmetic>(term, target, rows, width, memory), pass, channels);
      base = {out, width * depth, depth, 0};
    }
  }
  if (base.values == coarse) spread(full_pass(true, scratch), channels);
}

// Bands set the quantisation, so they follow from the shape alone. They are even, for upsampling,
// and tall enough to repay their halo and the reading of the weights.
int band_rows(const Map& out) { return out.height <= 10 ? 10 : out.height < 64 ? 6 : 8; }

template <class Arithmetic>
void run_as(const OctaveConv& op, cpu::Context& context) {
  const ConvSum sums[2] = {lower(op, kHigh), lower(op, kLow)};
  const int low_bands = ceil_div(op.out.low.height, band_rows(op.out.low));
  const int bands = low_bands + ceil_div(op.out.high.height, band_rows(op.out.high));
  // With too few bands for the threads, split the channels too. That repeats the staging.
  const int threads = context.threads();
  const int splits = threads == 1 ? 1 : ceil_div(2 * threads, bands * op.batch.size);
  context.for_each(op.batch, bands * splits, [&](int target, int task, cpu::Scratch scratch) {
    const bool low = task / splits < low_bands;  // These take longest, so they start first.
    const ConvSum& sum = sums[low ? kLow : kHigh];
    const int first_row = (task / splits - (low ? 0 : low_bands)) * band_rows(sum.out);
    const Range rows = {first_row, std::min(first_row + band_rows(sum.out), sum.out.height)};
    const int share = ceil_div(sum.out.channels, splits * 2 * kPanelChannels) * 2 * kPanelChannels;
    const Range channels = {task % splits * share,
                            std::min((task % splits + 1) * share, sum.out.channels)};
    if (channels.size() > 0)
      convolve_band<Arithmetic>(sum, op.relu, target, rows, channels, scratch);
  });
}

}  // namespace

void run_conv(const OctaveConv& op, cpu::Context& context, cpu::ConvArithmetic arithmetic) {
  if (arithmetic == cpu::ConvArithmetic::kInt8) {
    run_as<ByteArithmetic>(op, context);
  } else {
    run_as<FloatArithmetic>(op, context);
  }
}

bool has_byte_products() { return HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2; }

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_conv);
HWY_EXPORT(has_byte_products);

void run(const OctaveConv& op, cpu::Context& context, cpu::ConvArithmetic arithmetic) {
  HWY_DYNAMIC_DISPATCH(run_conv)(op, context, arithmetic);
}

bool cpu::int8_is_faster() { return HWY_DYNAMIC_DISPATCH(has_byte_products)(); }

}  // namespace faf::ops
#endif
