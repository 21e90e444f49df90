// A direct convolution. A task makes a band of output rows. For each term it stages the input under
// the band (pooled, padded and perhaps quantised) in cache, then sweeps register tiles over it.
#include "kernels/conv/octave_conv.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/conv/octave_conv_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/conv/cpu_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

struct Range {
  int first, end;
};

// `cells` counts pooled cells.
Rows pooled_rows(const ConvTerm& term, int target, Region cells, cpu::Scratch& scratch) {
  const int channels = term.in.channels;
  Rows in = {
      term.in.of<float>(target) + (cells.top * term.in.width + cells.left) * term.pool * channels,
      cells.height() * term.pool, cells.width() * term.pool * channels, term.in.width * channels};
  for (int pool = 1; pool < term.pool; pool *= 2) {
    float* const pooled = scratch.take<float>(in.count * in.length / 4);
    float* out = pooled;
    for (int y = 0; y < in.count; y += 2) {
      for (int x = 0; x < in.length; x += 2 * channels) {
        const float* const top = in[y] + x;
        for (int c = 0; c < channels; c += kLanes, out += kLanes) {
          const Floats upper = hn::Add(load(top + c), load(top + channels + c));
          const Floats lower = hn::Add(load(top + in.step + c), load(top + in.step + channels + c));
          store(hn::Mul(hn::Add(upper, lower), splat(0.25F)), out);
        }
      }
    }
    in = {pooled, in.count / 2, in.length / 2, in.length / 2};
  }
  return in;
}

// Where cell (x, y) of the map has its channels in some array.
struct Layout {
  int row_step, pixel_step;
  int halve = 0;
  int first = 0;

  // For each cell of the region, padded to whole tiles.
  const int* offsets(Region cells, cpu::Scratch& scratch) const {
    int* const table = scratch.take<int>(cells.width() * cells.height() + kTileRows);
    int* entry = table;
    for (int y = cells.top; y < cells.bottom; ++y) {
      for (int x = cells.left; x < cells.right; ++x)
        *entry++ = (y >> halve) * row_step + (x >> halve) * pixel_step - first;
    }
    std::fill_n(entry, kTileRows, 0);
    return table;
  }

  Layout starting_at(Region cells) const {
    return {row_step, pixel_step, 0, cells.top * row_step + cells.left * pixel_step};
  }
};

// One term of one band: out[out_at[p]] = base[base_at[p]] + term (+ residual[out_at[p]]).
struct Pass {
  int pixels;
  const float* base;
  const int* base_at;
  float* out;
  const int* out_at;
  const float* residual = nullptr;
  float floor = -INFINITY;  // 0 for a ReLU.
};

HWY_INLINE void write(const Pass& pass, int base_at, int out_at, Floats term) {
  Floats values = hn::Add(term, load(pass.base + base_at));
  if (pass.residual != nullptr) values = hn::Add(values, load(pass.residual + out_at));
  store(hn::Max(splat(pass.floor), values), pass.out + out_at);
}

template <int kVectors, class Arithmetic>
HWY_NOINLINE void convolve_channels(const Patch<Arithmetic>& patch, const int* window_at,
                                    const Pass pass, int channel) {
  using Word = typename Patch<Arithmetic>::Word;
  constexpr int kLineVectors = std::min(kRowMultiple / kLanes, kVectors);
  const typename Arithmetic::Decoder decoders[] = {
      patch.decoder(channel), patch.decoder(channel + (kVectors - 1) * kLanes)};
  const Word* const weights = patch.weights_of(channel);
  for (int first = 0; first < pass.pixels; first += kTileRows) {
    // The maps outgrow L2, so the lines of the epilogue are fetched under the sums.
    FAF_UNROLL
    for (int i = 0; i < kTileRows * kVectors; i += kLineVectors) {
      const int at = pass.out_at[first + i / kVectors] + channel + i % kVectors * kLanes;
      __builtin_prefetch(pass.out + at);
      if (pass.residual != nullptr) __builtin_prefetch(pass.residual + at);
    }
    HWY_ALIGN Word tile[kTileRows * kVectors * kLanes];
    sum_tile<kVectors>(patch, window_at + first, pass.pixels - first, weights, tile);
    for (int p = 0; p < std::min(kTileRows, pass.pixels - first); ++p) {
      const int base_at = pass.base_at[first + p] + channel;
      const int out_at = pass.out_at[first + p] + channel;
      FAF_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const auto sums = hn::Load(typename Arithmetic::Tag(), tile + (p * kVectors + v) * kLanes);
        write(pass, base_at + v * kLanes, out_at + v * kLanes, decoders[v](sums));
      }
    }
  }
}

// Stages the input that the cells `reached` cover, which may go past the map.
template <class Arithmetic>
Patch<Arithmetic> stage(const ConvTerm& term, int target, Region reached, cpu::Scratch& scratch) {
  const Region inside = {std::max(reached.left, 0), std::max(reached.top, 0),
                         std::min(reached.right, term.in.width / term.pool),
                         std::min(reached.bottom, term.in.height / term.pool)};
  const Rows source = pooled_rows(term, target, inside, scratch);
  const Arithmetic arithmetic(source);
  const int pixel_bytes = term.in.channels * value_bytes(Arithmetic::kKind);
  const int row_bytes = reached.width() * pixel_bytes;
  auto* const staged = scratch.take<uint8_t>(reached.height() * row_bytes);
  uint8_t* done = staged;
  for (int y = 0; y < source.count; ++y) {
    uint8_t* const row = staged + (inside.top - reached.top + y) * row_bytes +
                         (inside.left - reached.left) * pixel_bytes;
    std::fill(done, row, arithmetic.zero_byte());
    arithmetic.stage(source[y], source.length, row);
    done = row + inside.width() * pixel_bytes;
  }
  std::fill(done, staged + reached.height() * row_bytes, arithmetic.zero_byte());
  return {arithmetic, staged, row_bytes,
          static_cast<const typename Patch<Arithmetic>::Word*>(term.weights),
          cpu::PanelShape(term.size, term.in.channels, Arithmetic::kKind)};
}

template <class Arithmetic>
void add_term(const ConvTerm& term, int target, Region cells, Range channels, const Pass& pass,
              cpu::Scratch scratch) {
  const int pad = term.pad;
  const Patch<Arithmetic> patch =
      stage<Arithmetic>(term, target,
                        {cells.left * term.stride - pad, cells.top * term.stride - pad,
                         (cells.right - 1) * term.stride - pad + term.size,
                         (cells.bottom - 1) * term.stride - pad + term.size},
                        scratch);
  const Layout windows = {patch.row_bytes * term.stride,
                          term.in.channels * value_bytes(Arithmetic::kKind) * term.stride};
  const int* const window_at = windows.starting_at(cells).offsets(cells, scratch);
  int channel = channels.first;
  for (; channel + 2 * kLanes <= channels.end; channel += 2 * kLanes)
    convolve_channels<2>(patch, window_at, pass, channel);
  if (channel < channels.end) convolve_channels<1>(patch, window_at, pass, channel);
}

template <class Arithmetic>
void convolve_band(const ConvSum& sum, bool relu, int target, Region cells, Range channels,
                   cpu::Scratch scratch) {
  const int depth = sum.out.channels;
  // Each term adds to the bias, the upsampled terms' sum, or the output so far.
  const int* const bias_at = Layout{0, 0}.offsets(cells, scratch);
  Pass pass = {cells.width() * cells.height(), sum.bias, bias_at, sum.out.of<float>(target),
               Layout{sum.out.width * depth, depth}.offsets(cells, scratch)};
  int term = 0;
  if (sum.terms[0].upsampled) {
    const Region half = cells.halved();
    Layout layout = Layout{half.width() * depth, depth}.starting_at(half);
    Pass coarse = {half.width() * half.height(), sum.bias, bias_at,
                   scratch.take<float>(half.height() * layout.row_step),
                   layout.offsets(half, scratch)};
    for (; term < sum.term_count && sum.terms[term].upsampled; ++term) {
      add_term<Arithmetic>(sum.terms[term], target, half, channels, coarse, scratch);
      coarse.base = coarse.out;
      coarse.base_at = coarse.out_at;
    }
    layout.halve = 1;
    pass.base = coarse.out;
    pass.base_at = layout.offsets(cells, scratch);
  }
  for (; term + 1 < sum.term_count; ++term) {
    add_term<Arithmetic>(sum.terms[term], target, cells, channels, pass, scratch);
    pass.base = pass.out;
    pass.base_at = pass.out_at;
  }
  if (sum.residual) pass.residual = sum.residual.of<float>(target);
  if (relu) pass.floor = 0;
  if (term < sum.term_count) {
    add_term<Arithmetic>(sum.terms[term], target, cells, channels, pass, scratch);
    return;
  }
  // All terms were upsampled, which only happens when a path runs alone.
  for (int p = 0; p < pass.pixels; ++p) {
    for (int c = channels.first; c < channels.end; c += kLanes)
      write(pass, pass.base_at[p] + c, pass.out_at[p] + c, splat(0));
  }
}

// Bands set the quantisation, so they follow from the shape alone. They come in pairs, for two
// cores, and are tall enough to repay their halo and the reading of the weights. Upsampling wants
// them even.
int band_rows(int height) {
  constexpr int kMostRows = 16;
  return height < 6 ? 6 : 2 * ceil_div(height, 4 * ceil_div(height, 2 * kMostRows));
}

// How an op's outputs are cut into tasks: the upper high bands, the low ones, and the lower high
// ones.
struct Tasks {
  Tasks(const OctaveConv& op, const cpu::Context& context)
      : rows{op.focus.box ? kFocusRows : band_rows(op.out.high.height),
             band_rows(op.out.low.height)},
        low_bands(ceil_div(op.out.low.height, rows[kLow])),
        bands(low_bands + ceil_div(op.out.high.height, rows[kHigh])) {
    // With too few bands for the threads, split the channels too. That repeats the staging.
    const int busy = (op.focus.box ? 1 : bands) * context.served(op.batch);
    splits = ceil_div(context.threads(), busy);
  }

  static constexpr int kFocusRows = 18;  // A usual focus is one band.

  std::array<int, 2> rows;
  int low_bands, bands;
  int splits = 1;
};

template <class Arithmetic>
void run_as(const OctaveConv& op, cpu::Context& context) {
  const ConvSum sums[2] = {lower(op, kHigh), lower(op, kLow)};
  const Tasks tasks(op, context);
  context.for_each(
      op.batch, tasks.bands * tasks.splits, [&](int target, int task, cpu::Scratch scratch) {
        const int band = task / tasks.splits;
        const int low_band = band - (tasks.bands - tasks.low_bands) / 2;
        const Frequency to = low_band >= 0 && low_band < tasks.low_bands ? kLow : kHigh;
        const int high_band = low_band < 0 ? band : band - tasks.low_bands;
        const ConvSum& sum = sums[to];
        Region cells = op.focus.cells(target, sum.out);
        cells.top += (to == kLow ? low_band : high_band) * tasks.rows[to];
        cells.bottom = std::min(cells.top + tasks.rows[to], cells.bottom);
        constexpr int kPair = 2 * cpu::kPanelChannels;
        const int share = ceil_div(sum.out.channels, tasks.splits * kPair) * kPair;
        const int first = task % tasks.splits * share;
        if (cells.empty() || first >= sum.out.channels) return;
        convolve_band<Arithmetic>(sum, op.relu, target, cells,
                                  {first, std::min(first + share, sum.out.channels)}, scratch);
      });
}

}  // namespace

void run_conv(const OctaveConv& op, cpu::Context& context, cpu::ConvArithmetic arithmetic) {
  with_arithmetic(arithmetic, [&]<class Arithmetic>(std::type_identity<Arithmetic>) {
    run_as<Arithmetic>(op, context);
  });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_conv);
void run(const OctaveConv& op, cpu::Context& context, cpu::ConvArithmetic arithmetic) {
  HWY_DYNAMIC_DISPATCH(run_conv)(op, context, arithmetic);
}

}  // namespace faf::ops
#endif
