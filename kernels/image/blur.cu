// One block for each stretch of a row: down the columns into shared memory, then along the row.
#include "kernels/image/blur.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 128;
constexpr int kSpan = kThreads - 2 * kMaxBlurRadius;  // The other threads only fill the halo.

struct BlurShared {
  float down[kMaxBlurRadius + 1];
  float across[kMaxBlurRadius + 1];
  float columns[kImageChannels][kThreads];
};

__global__ void blur_kernel(const __grid_constant__ Blur op) {
  if (!enter(op.batch)) return;
  auto& shared = block_shared<BlurShared>();
  const Vec2 sigma = *op.sigma[target()];
  if (thread() <= kMaxBlurRadius) {
    shared.down[thread()] = blur_weight(sigma.y, thread());
    shared.across[thread()] = blur_weight(sigma.x, thread());
  }
  __syncthreads();

  const int x = block_x() * kSpan + thread() - kMaxBlurRadius;
  const int y = block_y();
  float column[kImageChannels] = {};
  for (int d = -blur_radius(sigma.y); d <= blur_radius(sigma.y); ++d) {
    const int pixel =
        min(max(y + d, 0), op.in.height - 1) * op.in.width + min(max(x, 0), op.in.width - 1);
    add_halves(op.in.of<Half>(target()) + pixel * kImageChannels, shared.down[abs(d)], column);
  }
#pragma unroll
  for (int c = 0; c < kImageChannels; ++c) shared.columns[c][thread()] = column[c];
  __syncthreads();

  if (thread() < kMaxBlurRadius || thread() >= kMaxBlurRadius + kSpan || x >= op.in.width) return;
  float colour[kImageChannels] = {};
  for (int d = -blur_radius(sigma.x); d <= blur_radius(sigma.x); ++d) {
#pragma unroll
    for (int c = 0; c < kImageChannels; ++c) {
      colour[c] += shared.across[abs(d)] * shared.columns[c][thread() + d];
    }
  }
  store_halves(colour, op.out.of<Half>(target()) + (y * op.out.width + x) * kImageChannels);
}

}  // namespace

void launch(const Blur& op, cuda::Context& context) {
  context.launch(blur_kernel, op, kThreads, ceil_div(op.in.width, kSpan), op.in.height);
}

}  // namespace faf::ops
