// A block makes 7 x 8 pooled pixels from one patch of the crop in shared memory, and each warp 16
// of their channels, whose weights it keeps in registers.
//
// An mma tile is 16 neighbours of one convolved row. Its rows g and g + 8 are pixels 2g and 2g + 1,
// so a pooling window is a lane's own sums and one shuffle. Each row of the patch is read once for
// the four convolved rows that it reaches.
#include "kernels/conv/stem.h"

#include "kernels/conv/cuda_weights.h"
#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarp;
constexpr int kPooledColumns = 7;
constexpr int kPooledRows = 8;
constexpr int kConvolvedRows = 2 * kPooledRows + 1;
constexpr int kPatchRows = 2 * (kConvolvedRows - 1) + Stem::kSize;
constexpr int kPatchPairs = 16 + 3;  // A pair of pixels is one 16-byte chunk.
constexpr int kPitch = 24;

struct alignas(128) StemPatch {
  uint4 pairs[kPatchRows][kPitch];
};

// Even pairs come first and odd ones four banks further, which suits both the copy and ldmatrix.
__device__ __forceinline__ int place(int pair) { return pair / 2 + pair % 2 * (kPitch / 2); }

__device__ __forceinline__ void load_patch(const Stem& op, int left, int top, StemPatch& patch) {
  const int row_pairs = op.in.width / 2;
  const auto* const in = reinterpret_cast<const uint4*>(op.in.of<Half>(target()));
  for (int i = thread(); i < kPatchRows * kPitch; i += kThreads) {
    const int y = 2 * top - Stem::kSize / 2 + i / kPitch;
    const int pair = left - 2 + i % kPitch;
    const bool inside =
        i % kPitch < kPatchPairs && y >= 0 && y < op.in.height && pair >= 0 && pair < row_pairs;
    copy_async(&patch.pairs[i / kPitch][place(i % kPitch)],
               in + (inside ? y * row_pairs + pair : 0), inside);
  }
  commit_copies();
}

using RowSums = float[2][4];

// `rows` are the three convolved rows of a window. Padding is never a window's middle row or
// column.
__device__ __forceinline__ void pool_row(const Stem& op, const RowSums* rows, int x, int y,
                                         int channel, float4 bias) {
  float pooled[4] = {bias.x, bias.y, bias.z, bias.w};
#pragma unroll
  for (int c = 0; c < 4; ++c) {
    const auto down = [&](int pixel) {
      const int i = 2 * pixel + c % 2;
      return fmaxf(fmaxf(rows[1][c / 2][i], rows[2][c / 2][i]),
                   y > 0 ? rows[0][c / 2][i] : -INFINITY);
    };
    const float right = __shfl_sync(kAllLanes, down(0), (lane() + 4) % kWarp);
    pooled[c] = fmaxf(pooled[c] + fmaxf(fmaxf(down(1), right), x > 0 ? down(0) : -INFINITY), 0);
  }
  if (lane() / 4 < kPooledColumns && x < op.out.width && y < op.out.height)
    store_halves(pooled,
                 op.out.of<Half>(target()) + (y * op.out.width + x) * op.out.channels + channel);
}

__global__ void __launch_bounds__(kThreads) stem_kernel(const __grid_constant__ Stem op) {
  const int group = min(block_y() * kWarps + warp(), op.out.channels / kGroupChannels - 1);
  const int channel = group * kGroupChannels + lane() % 4 * 4;
  float4 bias = {};
  uint4 weights[kStemSteps];
  const auto load_weights = [&] {
    bias = *reinterpret_cast<const float4*>(op.bias + channel);
#pragma unroll
    for (int step = 0; step < kStemSteps; ++step)
      weights[step] =
          static_cast<const uint4*>(op.weights)[(group * kStemSteps + step) * kWarp + lane()];
  };
  if (!enter(op.batch, load_weights)) return;
  const int tiles_across = ceil_div(op.out.width, kPooledColumns);
  const int left = block_x() % tiles_across * kPooledColumns;
  const int top = block_x() / tiles_across * kPooledRows;
  auto& patch = block_shared<StemPatch>();
  load_patch(op, 2 * left - 1, 2 * top - 1, patch);
  wait_copies<0>();
  __syncthreads();  // The patch has landed.
  if (group != block_y() * kWarps + warp()) return;

  RowSums sums[kConvolvedRows] = {};
  const int first_pair = lane() % 8 * 2 + lane() / 8 % 2 + lane() / 16;
#pragma unroll
  for (int row = 0; row < kPatchRows; ++row) {
#pragma unroll
    for (int half = 0; half < kStemRowSteps; ++half) {
      uint32_t a[4];
      load_matrices(a, &patch.pairs[row][place(first_pair) + half]);
#pragma unroll
      for (int tap = row % 2; tap < Stem::kSize; tap += 2) {
        const int y = (row - tap) / 2;
        if (y < 0 || y >= kConvolvedRows) continue;
        const uint4 b = weights[tap * kStemRowSteps + half];
        mma_16x8x16(sums[y][0], a, b.x, b.y);
        mma_16x8x16(sums[y][1], a, b.z, b.w);
      }
    }
    // Patch row 4 y + 10 completes the last convolved row of pooled row y.
    if (row >= 10 && row % 4 == 2)
      pool_row(op, sums + (row - 10) / 2, left + lane() / 4, top + (row - 10) / 4, channel, bias);
  }
}

}  // namespace

void launch(const Stem& op, cuda::Context& context) {
  context.launch(stem_kernel, op, kThreads,
                 ceil_div(op.out.width, kPooledColumns) * ceil_div(op.out.height, kPooledRows),
                 ceil_div(op.out.channels, kWarps * kGroupChannels));
}

}  // namespace faf::ops
