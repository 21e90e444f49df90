// What an octave convolution means, for both back ends.
#include "kernels/conv/octave_conv.h"

#include <algorithm>
#include <climits>

namespace faf::ops {
namespace {

constexpr const char* kName = "octave convolution";
constexpr int kMaxChannels = 2048;
constexpr int kMaxRowElements = 1 << 15;  // Keeps a band of the input within a thread's scratch.

void add_terms(const Octaves& in, const OctaveKernel& kernel, const Octaves& out, Frequency to,
               ConvSum& sum) {
  const bool plain = !in.low && !out.low;
  for (const Frequency from : {kLow, kHigh}) {
    if (kernel.paths[from][to] == nullptr) continue;
    // How many times coarser the output is than the input, in powers of two.
    const int octaves = (kernel.stride - 1) + to - from;
    sum.terms.at(sum.term_count++) = {.in = in[from],
                                      .weights = kernel.paths[from][to],
                                      .pool = plain ? 1 : 1 << std::max(octaves, 0),
                                      .size = kernel.size,
                                      .stride = plain ? kernel.stride : 1,
                                      .upsampled = octaves < 0,
                                      .pad = kernel.padded ? kernel.size / 2 : 0};
  }
}

void check_term(const ConvTerm& term, const Map& out) {
  const Map& in = term.in;
  require(term.size >= 1 && term.size <= 6 && (term.size % 2 == 1 || term.pad == 0), kName,
          "the kernel size must be up to 6, and odd if it is padded, not {}", term.size);
  require(static_cast<bool>(in), kName, "a path has no input");
  require_multiple(kName, "input channels", in.channels);
  require(in.channels <= kMaxChannels && in.width * in.channels <= kMaxRowElements, kName,
          "the input is too wide, with {} cells of {} channels", in.width, in.channels);
  require(in.height % term.pool == 0 && in.width % term.pool == 0, kName,
          "a pooled map must have even sides, not {} x {}", in.height, in.width);
  const auto output_side = [&](int side) {
    return ceil_div(side / term.pool + 2 * term.pad - term.size + 1, term.stride) *
           (term.upsampled ? 2 : 1);
  };
  require_shape(kName, "the output", out, output_side(in.height), output_side(in.width),
                out.channels);
}

}  // namespace

ConvSum lower(const OctaveConv& op, Frequency to) {
  ConvSum sum = {};
  sum.out = op.out[to];
  if (!sum.out) return sum;
  sum.bias = op.bias + (to == kLow ? op.out.high.channels : 0);
  add_terms(op.in, op.kernel, op.out, to, sum);
  if (op.skip_kernel.size > 0) {
    add_terms(op.skip, op.skip_kernel, op.out, to, sum);
  } else {
    sum.residual = op.skip[to];
  }
  // An insertion sort, because std::stable_partition allocates.
  for (int i = 1; i < sum.term_count; ++i) {
    for (int j = i; j > 0 && sum.terms[j].upsampled && !sum.terms[j - 1].upsampled; --j) {
      std::swap(sum.terms[j], sum.terms[j - 1]);
    }
  }
  return sum;
}

void check(const OctaveConv& op) {
  require(op.bias != nullptr, kName, "the bias is missing");
  require(op.out.high || op.out.low, kName, "the output is missing");
  require(!op.focus.box || !op.out.low, kName, "a focus needs an output without a low frequency");
  for (const int stride : {op.kernel.stride, op.skip_kernel.stride}) {
    require_range(kName, "the stride", stride, 1, 2);
  }
  for (const Octaves& maps : {op.in, op.out, op.skip}) {
    require(int64_t{op.batch.size} * std::max(maps.high.elements(), maps.low.elements()) < INT_MAX,
            kName, "a batch of {} maps has over 2^31 elements", op.batch.size);
  }
  for (const Frequency to : {kHigh, kLow}) {
    const ConvSum sum = lower(op, to);
    if (!sum.out) continue;
    require(sum.term_count > 0, kName, "no path leads to an output");
    require_multiple(kName, "output channels", sum.out.channels);
    require(sum.out.width * sum.out.channels <= kMaxRowElements, kName,
            "the output is too wide, with {} cells of {} channels", sum.out.width,
            sum.out.channels);
    if (sum.residual) {
      require_shape(kName, "a shortcut without a kernel", sum.residual, sum.out.height,
                    sum.out.width, sum.out.channels);
    }
    for (int i = 0; i < sum.term_count; ++i) check_term(sum.terms[i], sum.out);
  }
}

}  // namespace faf::ops
