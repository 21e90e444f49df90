// Boxes climb independently, so a block takes a few through every step, with their pooled values
// and hidden layers in shared memory. The boxes are the columns of an mma tile, and the weights
// stream from L2 as its rows, already in the order of the fragments. That stream is the limit, so
// one target spreads over a block for each box, and a large batch shares each stream among several
// boxes. A box's result does not depend on its company.
#include "kernels/iou/refine.h"

#include <algorithm>

#include "kernels/iou/prroi.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kWarps = 16;
constexpr int kThreads = kWarps * kWarp;
constexpr int kTile = 16;
constexpr int kMaxBoxes = 8;
constexpr int kSharedWords = 11 * 1024;

struct Arguments : RefineBoxes {
  Batch batch;
  // [tile of rows][step][lane]. Rows g and g + 8 of a fragment are rows 2g and 2g + 1 of its tile.
  const uint4* forward_weights[2];
  const uint4* backward_weights[2];
  int block_boxes;
  // Words from one box to the next. Each is 4 more than a multiple of 32, against bank conflicts.
  int pooled_pitch, hidden_pitch, slope_pitch;
};

struct alignas(16) RefineShared {
  uint32_t words[kSharedWords];
};

// A block's boxes and their rows. Both levels follow each other in a row.
struct Rows {
  __device__ explicit Rows(const Arguments& op)
      : first_box(block_x() * op.block_boxes),
        boxes(min(op.block_boxes, op.pool.box_count - first_box)),
        pooled(block_shared<RefineShared>().words),
        slopes(pooled + op.block_boxes * op.pooled_pitch),
        hidden(reinterpret_cast<float*>(slopes + op.block_boxes * op.slope_pitch)) {}

  int first_box, boxes;
  uint32_t* pooled;  // Pairs of halves. The backward pass replaces them by their gradients.
  uint32_t* slopes;  // Pairs of halves: the predicted IoU's slope in each hidden unit.
  float* hidden;
};

// Calls take(level, row, box, the row's sum, the next row's) for every even row of both products.
// `inputs` holds pairs of halves, `pitch` words a box; rows count through both levels.
template <class Take>
__device__ __forceinline__ void multiply(const uint4* const (&weights)[2], int2 rows, int2 depths,
                                         const uint32_t* inputs, int pitch, int boxes, Take take) {
  for (int row = warp() * kTile; row < rows.x + rows.y; row += kWarps * kTile) {
    const int level = row < rows.x ? 0 : 1;
    const int steps = (level == 0 ? depths.x : depths.y) / kTile;
    const uint4* const fragments =
        weights[level] + (row - level * rows.x) / kTile * steps * kWarp + lane();
    const uint32_t* const column =
        inputs + min(lane() / 4, boxes - 1) * pitch + level * depths.x / 2 + lane() % 4;
    float sums[4] = {};
    constexpr int kInFlight = 8;
    for (int first = 0; first < steps; first += kInFlight) {
      uint4 a[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) a[i] = fragments[min(first + i, steps - 1) * kWarp];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const uint32_t* const b = column + (first + i) * (kTile / 2);
        if (first + i < steps) mma_16x8x16(sums, {a[i].x, a[i].y, a[i].z, a[i].w}, b[0], b[4]);
      }
    }
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int box = lane() % 4 * 2 + i;
      if (box < boxes) take(level, row + lane() / 4 * 2, box, sums[i], sums[2 + i]);
    }
  }
  __syncthreads();  // The product is complete.
}

__device__ __forceinline__ void pool(const Arguments& op, const Rows& rows) {
  for (int box = 0; box < rows.boxes; ++box) {
    for (int element = thread() * kChunk; element < box_elements(op.pool.levels);
         element += kThreads * kChunk) {
      float values[kChunk];
      BinChunk(op.pool.levels, element).pool(op.pool.boxes[target()][rows.first_box + box], values);
      store_halves(values, reinterpret_cast<Half*>(rows.pooled + box * op.pooled_pitch) + element);
    }
  }
  __syncthreads();  // The pooled values are in place.
}

__device__ __forceinline__ void predict(const Arguments& op, const Rows& rows) {
  const DenseLayer& layer = op.predict.layers[0];
  for (int i = warp(); i < rows.boxes * layer.outputs; i += kWarps) {
    const int box = i / layer.outputs;
    const int output = i % layer.outputs;
    float sum = 0;
    for (int k = lane(); k < layer.inputs; k += kWarp)
      sum += layer.weights[output * layer.inputs + k] * rows.hidden[box * op.hidden_pitch + k];
    sum = warp_sum(sum) + layer.bias[output];
    if (lane() == 0) layer.out[target()][(rows.first_box + box) * layer.out_pitch + output] = sum;
  }
}

__device__ __forceinline__ void climb_boxes(const Arguments& op, const Rows& rows) {
  for (int box = 0; box < rows.boxes; ++box) {
    Box sum = {};
    for (int element = thread() * kChunk; element < box_elements(op.pool.levels);
         element += kThreads * kChunk) {
      float upstream[kChunk];
      load_halves(reinterpret_cast<const Half*>(rows.pooled + box * op.pooled_pitch) + element,
                  upstream);
      BinChunk(op.pool.levels, element)
          .add_gradient(op.pool.boxes[target()][rows.first_box + box], upstream, sum);
    }
    sum = block_sum(sum);
    if (thread() == 0) climb(op.climb, target(), rows.first_box + box, sum);
  }
  __syncthreads();  // The boxes have moved.
}

__global__ void __launch_bounds__(kThreads) refine_kernel(const __grid_constant__ Arguments op) {
  if (!enter(op.batch)) return;
  const Rows rows(op);
  const int2 inputs = {op.hidden.layers[0].inputs, op.hidden.layers[1].inputs};
  const int2 outputs = {op.hidden.layers[0].outputs, op.hidden.layers[1].outputs};
  for (int pass = 0; pass <= op.predicting_pass(); ++pass) {
    pool(op, rows);
    multiply(op.forward_weights, outputs, inputs, rows.pooled, op.pooled_pitch, rows.boxes,
             [&](int level, int row, int box, float first, float second) {
               const int unit = row - level * outputs.x;
               const float2 bias =
                   *reinterpret_cast<const float2*>(op.hidden.layers[level].bias + unit);
               const float2 slope =
                   *reinterpret_cast<const float2*>(op.backward.out_gradients[level] + unit);
               const float2 hidden = {fmaxf(first + bias.x, 0), fmaxf(second + bias.y, 0)};
               *reinterpret_cast<float2*>(rows.hidden + box * op.hidden_pitch + row) = hidden;
               rows.slopes[box * op.slope_pitch + row / 2] =
                   pack_halves(hidden.x > 0 ? slope.x : 0, hidden.y > 0 ? slope.y : 0);
             });
    if (pass == op.predicting_pass()) predict(op, rows);
    if (pass == op.steps) break;
    multiply(op.backward_weights, inputs, outputs, rows.slopes, op.slope_pitch, rows.boxes,
             [&](int /*level*/, int row, int box, float first, float second) {
               rows.pooled[box * op.pooled_pitch + row / 2] = pack_halves(first, second);
             });
    climb_boxes(op, rows);
  }
}

const uint4* upload_fragments(const std::vector<float>& weights, int rows, int depth, int row_step,
                              int depth_step, Context& context) {
  std::vector<Half> packed(weights.size());
  for (int row = 0; row < rows; ++row) {
    for (int k = 0; k < depth; ++k) {
      const int fragment = row / kTile * (depth / kTile) + k / kTile;
      const int lane = row % kTile / 2 * 4 + k % 8 / 2;
      packed[(fragment * kWarp + lane) * kChunk + k % kTile / 8 * 4 + row % 2 * 2 + k % 2] =
          to_half(weights[row * row_step + k * depth_step]);
    }
  }
  return reinterpret_cast<const uint4*>(context.upload(packed));
}

int pitch_for(int words) { return ceil_div(words, kWarp) * kWarp + 4; }

}  // namespace

void launch(const RefineBoxes& op, cuda::Context& context) {
  const int units = op.predict.layers[0].inputs;
  Arguments arguments = {op,
                         op.pool.batch,
                         {},
                         {},
                         0,
                         pitch_for(box_elements(op.pool.levels) / 2),
                         pitch_for(units),
                         pitch_for(units / 2)};
  for (int i = 0; i < 2; ++i) {
    const DenseLayer& layer = op.hidden.layers[i];
    std::vector<float> weights(static_cast<size_t>(layer.outputs) * layer.inputs);
    context.copy_now(weights.data(), layer.weights, weights.size() * sizeof(float));
    arguments.forward_weights[i] =
        upload_fragments(weights, layer.outputs, layer.inputs, layer.inputs, 1, context);
    if (op.steps > 0)
      arguments.backward_weights[i] =
          upload_fragments(weights, layer.inputs, layer.outputs, 1, layer.inputs, context);
  }
  const int fitting =
      kSharedWords / (arguments.pooled_pitch + arguments.hidden_pitch + arguments.slope_pitch);
  require(fitting > 0, "box refinement",
          "a box's pooled values, {} words, do not fit in shared memory", arguments.pooled_pitch);
  const int boxes = op.pool.box_count;
  const int blocks =
      ceil_div(boxes, std::min({ceil_div(boxes * arguments.batch.size, context.multiprocessors()),
                                fitting, kMaxBoxes}));
  arguments.block_boxes = ceil_div(boxes, blocks);
  context.launch(refine_kernel, arguments, kThreads, blocks);
}

}  // namespace faf::ops
