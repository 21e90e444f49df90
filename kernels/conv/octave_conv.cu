// An implicit GEMM on the tensor cores. One launch covers both frequencies and the shortcut.
//
// A block makes 64 pixels x 32 channels. Its K loop runs through every term, 64 input values a
// step, with two steps in flight. Each of the four warps takes a quarter of a step for the whole
// tile, so that small maps with long sums keep them all busy, and the quarters are added at the
// end.
//
// Where a term is upsampled, the tile's four 16-pixel slices are the four corners of sixteen 2 x 2
// quads. That term is then computed for one slice and copied to the others, in registers.
#include "kernels/conv/octave_conv.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"
#include "kernels/image/crop.h"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarp;
constexpr int kSlices = 4;
constexpr int kSliceRows = 16;
constexpr int kTilePixels = kSlices * kSliceRows;
constexpr int kTileChannels = 32;
constexpr int kChunk = 8;  // Halves in a 16-byte copy.
constexpr int kStepChunks = 8;
constexpr int kStepDepth = kStepChunks * kChunk;
constexpr int kStages = 3;

// The kernel's window over a map whose pixels are whole chunks.
struct Footprint {
  int rows, columns, channels;
  int pad_x;
  int pixels_joined;

  int steps() const { return ceil_div(rows * columns * channels, kStepDepth); }
};

// A crop's pixel is half a chunk, so the stem reads pairs of them: 7 columns become 4 pairs, of
// which the first column has weight zero, and stride 2 becomes stride 1.
Footprint footprint(int size, int channels) {
  if (channels == kImageChannels) return {size, (size + 1) / 2, kChunk, (size + 1) / 4, 2};
  return {size, size, channels, size / 2, 1};
}

struct Term {
  const Half* in;
  const uint4* weights;
  int target_elements;
  int height, width;  // After pooling.
  Footprint window;
  int pool, stride_y, stride_x, steps;
  bool upsampled;
};

struct Output {
  Map map, residual;
  const float* bias;
  Term terms[4];
  int steps, upsampled_steps;
  int channel_tiles, blocks;
};

struct Arguments {
  Batch batch;
  Output outputs[2];
  bool relu;
};

struct Stage {
  uint4 pixels[kTilePixels][kStepChunks];
  uint4 weights[kTileChannels][kStepChunks];
};

union alignas(128) ConvShared {
  Stage stages[kStages];
  float quarters[kWarps][kTilePixels][kTileChannels + 8];  // Padded against bank conflicts.
};

// Spreads the eight rows that ldmatrix reads at once over all the banks.
__device__ __forceinline__ int swizzle(int row, int chunk) { return chunk ^ (row % kStepChunks); }

// The four output pixels, one in each slice, that a thread loads for and finally writes.
// Past the end of the map, y is at least its height.
struct Pixels {
  int y[kSlices], x[kSlices];

  __device__ Pixels(const Output& output, int tile) {
    const int row = thread() / kStepChunks;
    const int width = output.map.width;
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) {
      if (output.upsampled_steps > 0) {
        const int quad = tile * kSliceRows + row;
        y[slice] = quad / (width / 2) * 2 + slice / 2;
        x[slice] = quad % (width / 2) * 2 + slice % 2;
      } else {
        const int pixel = tile * kTilePixels + slice * kSliceRows + row;
        y[slice] = pixel / width;
        x[slice] = pixel % width;
      }
    }
  }
};

template <int kPool>
__device__ __forceinline__ void copy_pooled(uint4* to, const Half* from, const Term& term,
                                            bool inside) {
  float mean[kChunk] = {};
  if (inside) {
#pragma unroll
    for (int i = 0; i < kPool * kPool; ++i) {
      const int pixel = i / kPool * term.width * kPool + i % kPool;
      add_halves(from + pixel * term.window.channels, 1.0F / (kPool * kPool), mean);
    }
  }
  store_halves(mean, reinterpret_cast<Half*>(to));
}

__device__ __forceinline__ void load_pixels(const Term& term, int step, const Pixels& pixels,
                                            Stage& stage) {
  const Footprint& window = term.window;
  const int chunk = thread() % kStepChunks;
  const int depth = (step * kStepChunks + chunk) * kChunk;
  const int tap = depth / window.channels;
  const int tap_y = tap / window.columns;
  const int tap_x = tap - tap_y * window.columns;
  const Half* const in = term.in + static_cast<std::ptrdiff_t>(target()) * term.target_elements +
                         (depth - tap * window.channels);
  const int halve = term.upsampled ? 1 : 0;
#pragma unroll
  for (int slice = 0; slice < kSlices; ++slice) {
    if (term.upsampled && slice > 0) break;
    const int y = (pixels.y[slice] >> halve) * term.stride_y + tap_y - window.rows / 2;
    const int x = (pixels.x[slice] >> halve) * term.stride_x + tap_x - window.pad_x;
    const bool inside =
        tap_y < window.rows && y >= 0 && y < term.height && x >= 0 && x < term.width;
    const int pixel = inside ? (y * term.width * term.pool + x) * term.pool : 0;
    const Half* const from = in + pixel * window.channels;
    const int row = slice * kSliceRows + thread() / kStepChunks;
    uint4* const to = &stage.pixels[row][swizzle(row, chunk)];
    if (term.pool == 1) {
      copy_async(to, reinterpret_cast<const uint4*>(from), inside);
    } else if (term.pool == 2) {
      copy_pooled<2>(to, from, term, inside);
    } else {
      copy_pooled<4>(to, from, term, inside);
    }
  }
}

__device__ __forceinline__ void load_weights(const Term& term, int step, int channel_tile,
                                             Stage& stage) {
  constexpr int kChunks = kTileChannels * kStepChunks;
  const uint4* const from = term.weights + (channel_tile * term.steps + step) * kChunks;
#pragma unroll
  for (int first = 0; first < kChunks; first += kThreads) {
    const int i = first + thread();
    const int row = i / kStepChunks;
    copy_async(&stage.weights[row][swizzle(row, i % kStepChunks)], from + i, true);
  }
}

using Sums = float[kSlices][kTileChannels / 8][4];

__device__ __forceinline__ void multiply(const Stage& stage, bool first_slice_only, Sums& sums) {
  uint32_t b[2][4];
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int row = half * 16 + lane() / 16 * 8 + lane() % 8;
    load_matrices(b[half], &stage.weights[row][swizzle(row, 2 * warp() + lane() / 8 % 2)]);
  }
#pragma unroll
  for (int slice = 0; slice < kSlices; ++slice) {
    if (first_slice_only && slice > 0) break;
    uint32_t a[4];
    const int row = slice * kSliceRows + lane() % 16;
    load_matrices(a, &stage.pixels[row][swizzle(row, 2 * warp() + lane() / 16)]);
#pragma unroll
    for (int n = 0; n < 4; ++n) {
      mma_16x8x16(sums[slice][n], a, b[n / 2][n % 2 * 2], b[n / 2][n % 2 * 2 + 1]);
    }
  }
}

__device__ __forceinline__ void upsample(Sums& sums) {
#pragma unroll
  for (int slice = 1; slice < kSlices; ++slice) {
#pragma unroll
    for (int i = 0; i < 16; ++i) sums[slice][i / 4][i % 4] = sums[0][i / 4][i % 4];
  }
}

__device__ __forceinline__ void share_quarter(const Sums& sums, ConvShared& shared) {
#pragma unroll
  for (int slice = 0; slice < kSlices; ++slice) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int n = i / 2;
      const int lower = i % 2;
      const int row = slice * kSliceRows + lower * 8 + lane() / 4;
      *reinterpret_cast<float2*>(&shared.quarters[warp()][row][n * 8 + lane() % 4 * 2]) = {
          sums[slice][n][2 * lower], sums[slice][n][2 * lower + 1]};
    }
  }
}

__device__ __forceinline__ void write_tile(const ConvShared& shared, const Output& output,
                                           const Pixels& pixels, int channel_tile, bool relu) {
  const int column = thread() % kStepChunks * 4;
  const int channel = channel_tile * kTileChannels + column;
  if (channel >= output.map.channels) return;
  const float4 bias = *reinterpret_cast<const float4*>(output.bias + channel);
#pragma unroll
  for (int slice = 0; slice < kSlices; ++slice) {
    if (pixels.y[slice] >= output.map.height) continue;
    const int row = slice * kSliceRows + thread() / kStepChunks;
    float values[4] = {bias.x, bias.y, bias.z, bias.w};
#pragma unroll
    for (int w = 0; w < kWarps; ++w) {
      const float4 quarter = *reinterpret_cast<const float4*>(&shared.quarters[w][row][column]);
      values[0] += quarter.x;
      values[1] += quarter.y;
      values[2] += quarter.z;
      values[3] += quarter.w;
    }
    const int at =
        (pixels.y[slice] * output.map.width + pixels.x[slice]) * output.map.channels + channel;
    if (output.residual) add_halves(output.residual.of<Half>(target()) + at, 1, values);
#pragma unroll
    for (float& value : values) value = relu && value < 0 ? 0 : value;
    store_halves(values, output.map.of<Half>(target()) + at);
  }
}

__global__ void __launch_bounds__(kThreads)
    conv_kernel(const __grid_constant__ Arguments arguments) {
  if (!arguments.batch.open(target())) return;
  // The low blocks have the longest sums, so they start first.
  const int low_blocks = arguments.outputs[kLow].blocks;
  const Output& output = arguments.outputs[block_x() < low_blocks ? kLow : kHigh];
  const int block = block_x() < low_blocks ? block_x() : block_x() - low_blocks;
  const int channel_tile = block % output.channel_tiles;
  const Pixels pixels(output, block / output.channel_tiles);
  auto& shared = block_shared<ConvShared>();

  Sums sums = {};
  int term = 0;
  int term_step = 0;
  for (int step = 1 - kStages; step < output.steps; ++step) {
    if (step >= 0) {
      wait_copies<kStages - 2>();
      __syncthreads();  // This step has landed, and the stage of the last one is free.
    }
    const int ahead = step + kStages - 1;
    if (ahead < output.steps) {
      load_weights(output.terms[term], term_step, channel_tile, shared.stages[ahead % kStages]);
      load_pixels(output.terms[term], term_step, pixels, shared.stages[ahead % kStages]);
      if (++term_step == output.terms[term].steps) {
        ++term;
        term_step = 0;
      }
    }
    commit_copies();
    if (step >= 0) {
      multiply(shared.stages[step % kStages], step < output.upsampled_steps, sums);
      if (step + 1 == output.upsampled_steps) upsample(sums);
    }
  }
  __syncthreads();  // The quarters overwrite the stages.
  share_quarter(sums, shared);
  __syncthreads();  // All quarters are in place.
  write_tile(shared, output, pixels, channel_tile, arguments.relu);
}

Output bind(const ConvSum& sum) {
  Output output = {};
  output.map = sum.out;
  output.residual = sum.residual;
  output.bias = sum.bias;
  for (int i = 0; i < sum.term_count; ++i) {
    const ConvTerm& term = sum.terms[i];
    const Footprint window = footprint(term.size, term.in.channels);
    output.terms[i] = {.in = term.in.of<Half>(0),
                       .weights = static_cast<const uint4*>(term.weights),
                       .target_elements = term.in.elements(),
                       .height = term.in.height / term.pool,
                       .width = term.in.width / term.pool / window.pixels_joined,
                       .window = window,
                       .pool = term.pool,
                       .stride_y = term.stride,
                       .stride_x = term.stride / window.pixels_joined,
                       .steps = window.steps(),
                       .upsampled = term.upsampled};
    output.steps += window.steps();
    if (term.upsampled) output.upsampled_steps += window.steps();
  }
  output.channel_tiles = ceil_div(sum.out.channels, kTileChannels);
  output.blocks = ceil_div(sum.out.height * sum.out.width, kTilePixels) * output.channel_tiles;
  return output;
}

}  // namespace

// [channel tile][step][32 outputs][64 values], padded with zeros: a stage is one straight copy.
std::vector<Half> cuda::pack(const ConvWeights& weights) {
  const Footprint window = footprint(weights.size, weights.inputs);
  const int row_values = weights.size * weights.inputs;
  const int padded_row = window.columns * window.channels;
  const int tiles = ceil_div(weights.outputs, kTileChannels);
  std::vector<Half> packed(static_cast<size_t>(tiles) * window.steps() * kTileChannels *
                           kStepDepth);
  const float* value = weights.values.data();
  for (int output = 0; output < weights.outputs; ++output) {
    for (int i = 0; i < weights.size * row_values; ++i) {
      const int depth = i + (i / row_values + 1) * (padded_row - row_values);
      const int stage = output / kTileChannels * window.steps() + depth / kStepDepth;
      packed[(stage * kTileChannels + output % kTileChannels) * kStepDepth + depth % kStepDepth] =
          to_half(*value++);
    }
  }
  return packed;
}

void launch(const OctaveConv& op, const cuda::Context& context) {
  const Arguments arguments = {op.batch, {bind(lower(op, kHigh)), bind(lower(op, kLow))}, op.relu};
  context.launch(conv_kernel, arguments, kThreads,
                 arguments.outputs[kHigh].blocks + arguments.outputs[kLow].blocks);
}

}  // namespace faf::ops
