// The hidden layers' weights are the limit, so they are shared out. A block owns a slab of 128
// pooled values, for up to 16 boxes, and reads only that slab's weights. They are the rows of its
// mma tiles, and the boxes are the columns. The last block to finish adds up the slabs in a fixed
// order.
//
// So each pass is a launch: forward to the hidden units, or backward to the boxes. A split by
// hidden units would need one more for each, as every block would need all the pooled values.
#include "kernels/iou/refine.h"

#include <algorithm>

#include "kernels/iou/prroi.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kTile = 16;
constexpr int kSlab = 128;  // The weights come in squares of this side.
constexpr int kSteps = kSlab / kTile;
constexpr int kThreads = kSlab / kTile * kWarp;
constexpr int kSlabChunks = kSlab / kChunk;
constexpr int kBlockBoxes = kThreads / kSlabChunks;

struct Arguments : RefineBoxes {
  Batch batch;
  // [slab][square][warp][step][lane]. Rows g and g + 8 of a fragment are rows 2g and 2g + 1 of its
  // tile.
  const uint4* weights;
  int slabs[2];  // Of each level.
  int squares;   // For each slab, to cover the hidden units.
  PerTarget<float> partials;
  PerTarget<unsigned> arrivals;  // For each group of boxes.
  bool predicts;
};

// Halves, with a row for each box. It is padded against bank conflicts.
struct alignas(16) BoxRows {
  uint32_t pairs[kBlockBoxes][(kSlab + kChunk) / 2];
};

// blockIdx.x is the slab, counted through both levels, and blockIdx.y the group of boxes. Outside
// the products, a thread has one chunk of one box's row.
struct Place {
  __device__ explicit Place(const Arguments& op)
      : level(block_x() < op.slabs[0] ? 0 : 1),
        first_box(block_y() * kBlockBoxes),
        boxes(min(kBlockBoxes, op.pool.box_count - first_box)),
        box(first_box + thread() / kSlabChunks),
        in_slab(thread() % kSlabChunks * kChunk) {
    const int in_level = (block_x() - level * op.slabs[0]) * kSlab + in_slab;
    element = level * op.hidden.layers[0].inputs + in_level;
    pools = box < op.pool.box_count && in_level < op.hidden.layers[level].inputs;
  }

  __device__ Half* chunk() const {
    return reinterpret_cast<Half*>(block_shared<BoxRows>().pairs[box - first_box]) + in_slab;
  }

  int level, first_box, boxes, box, in_slab, element;
  bool pools;
};

// A warp's 16 rows of a square of weights.
struct Fragments {
  __device__ __forceinline__ void load(const Arguments& op, int square) {
    const uint4* const first =
        op.weights + ((block_x() * op.squares + square) * kThreads + warp() * kWarp) * kSteps;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) steps[step] = first[step * kWarp + lane()];
  }

  uint4 steps[kSteps];
};

// A warp's 16 rows for all the boxes.
struct Sums {
  __device__ __forceinline__ void add_product(const Fragments& weights) {
    const auto* const row =
        reinterpret_cast<const uint4*>(block_shared<BoxRows>().pairs[lane() / 16 * 8 + lane() % 8]);
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const uint4 a = weights.steps[step];
      uint32_t b[1][4];
      load_matrices(b[0], row + 2 * step + lane() / 8 % 2);
      mma_tiles<1, 1>(tiles, {{a.x, a.y, a.z, a.w}}, b);
    }
  }

  // Calls take(box in the block, an even row of the square, its sum and the next row's).
  template <class Take>
  __device__ __forceinline__ void for_each(Take take) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      take(i / 2 * 8 + lane() % 4 * 2 + i % 2, warp() * kTile + lane() / 4 * 2,
           float2{tiles[0][i / 2][i % 2], tiles[0][i / 2][2 + i % 2]});
    }
  }

  float tiles[1][2][4] = {};
};

__device__ __forceinline__ bool is_last_slab(const Arguments& op) {
  return arrives_last(op.arrivals[target()] + block_y(), op.slabs[0] + op.slabs[1]);
}

// Of four floats from each slab, `pitch` floats apart. Many loads are in flight at once.
__device__ __forceinline__ float4 add_slabs(const float* first, int count, int pitch) {
  constexpr int kInFlight = 8;
  float4 sum = {};
  for (int slab = 0; slab < count; slab += kInFlight) {
    float4 parts[kInFlight] = {};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (slab + i < count)
        parts[i] = __ldcg(reinterpret_cast<const float4*>(first + (slab + i) * pitch));
    }
#pragma unroll
    for (const float4& part : parts) sum = plus(sum, part);
  }
  return sum;
}

// The partial sums are [slab][box][unit].
__device__ __forceinline__ void finish_hidden(const Arguments& op, const Place& place) {
  const int units = op.hidden.layers[0].outputs + op.hidden.layers[1].outputs;
  const int box_pitch = op.squares * kSlab;
  const int slab_pitch = op.pool.box_count * box_pitch;
  for (int i = 4 * thread(); i < place.boxes * units; i += 4 * kThreads) {
    const int box = place.first_box + i / units;
    const auto [level, unit] = LayerTask(i % units, op.hidden.layers[0].outputs);
    const DenseLayer& layer = op.hidden.layers[level];
    const float4 bias = *reinterpret_cast<const float4*>(layer.bias + unit);
    const float4 sum = plus(
        bias,
        add_slabs(op.partials[target()] + level * op.slabs[0] * slab_pitch + box * box_pitch + unit,
                  op.slabs[level], slab_pitch));
    *reinterpret_cast<float4*>(layer.out[target()] + box * layer.out_pitch + unit) = {
        fmaxf(sum.x, 0), fmaxf(sum.y, 0), fmaxf(sum.z, 0), fmaxf(sum.w, 0)};
  }
}

__device__ __forceinline__ void predict(const Arguments& op, const Place& place) {
  constexpr int kLanes = 8;  // For each output.
  const DenseLayer& layer = op.predict.layers[0];
  const int count = place.boxes * layer.outputs;
  for (int first = 0; first < count; first += kThreads / kLanes) {
    const int number = first + thread() / kLanes;
    const int box = place.first_box + min(number, count - 1) / layer.outputs;
    const int output = number % layer.outputs;
    float sum = 0;
#pragma unroll 4
    for (int k = lane() % kLanes * 4; k < layer.inputs; k += 4 * kLanes) {
      const float4 w = *reinterpret_cast<const float4*>(layer.weights + output * layer.inputs + k);
      const float4 x =
          *reinterpret_cast<const float4*>(layer.in[target()] + box * layer.inputs + k);
      sum += w.x * x.x + w.y * x.y + w.z * x.z + w.w * x.w;
    }
    sum = warp_sum<kLanes>(sum) + layer.bias[output];
    if (number < count && lane() % kLanes == 0)
      layer.out[target()][box * layer.out_pitch + output] = sum;
  }
}

__global__ void __launch_bounds__(kThreads, 2)
    refine_forward_kernel(const __grid_constant__ Arguments op) {
  Fragments weights;
  if (!enter(op.batch, [&] { weights.load(op, 0); })) return;
  const Place place(op);
  float pooled[kChunk] = {};
  if (place.pools)
    BinChunk(op.pool.levels, place.element).pool(op.pool.boxes[target()][place.box], pooled);
  store_halves(pooled, place.chunk());
  __syncthreads();  // The pooled values are in place.
  for (int square = 0; square < op.squares; ++square) {
    if (square > 0) weights.load(op, square);
    Sums sums;
    sums.add_product(weights);
    sums.for_each([&](int box, int row, float2 pair) {
      const int number = block_x() * op.pool.box_count + place.first_box + box;
      if (box < place.boxes)
        *reinterpret_cast<float2*>(op.partials[target()] + (number * op.squares + square) * kSlab +
                                   row) = pair;
    });
  }
  if (!is_last_slab(op)) return;
  finish_hidden(op, place);
  if (!op.predicts) return;
  __syncthreads();  // The hidden units are in place.
  predict(op, place);
}

// The predicted IoU's slope in each of a square's hidden units.
__device__ __forceinline__ void write_slopes(const Arguments& op, const Place& place, int square) {
  const DenseLayer& layer = op.backward.layers[place.level];
  const int unit = square * kSlab + place.in_slab;
  float slopes[kChunk] = {};
  if (place.box < op.pool.box_count && unit < layer.outputs) {
    float hidden[kChunk];
    load_floats(layer.out[target()] + place.box * layer.out_pitch + unit, hidden);
    load_floats(op.backward.out_gradients[place.level] + unit, slopes);
#pragma unroll
    for (int i = 0; i < kChunk; ++i) slopes[i] = hidden[i] > 0 ? slopes[i] : 0;
  }
  store_halves(slopes, place.chunk());
}

__global__ void __launch_bounds__(kThreads, 2)
    refine_backward_kernel(const __grid_constant__ Arguments op) {
  Fragments weights;
  if (!enter(op.batch, [&] { weights.load(op, 0); })) return;
  const Place place(op);
  Sums sums;
  for (int square = 0; square < op.squares; ++square) {
    if (square > 0) weights.load(op, square);
    write_slopes(op, place, square);
    __syncthreads();  // The slopes are in place.
    sums.add_product(weights);
    __syncthreads();  // They have been read.
  }
  sums.for_each([](int box, int row, float2 pair) {
    block_shared<BoxRows>().pairs[box][row / 2] = pack_halves(pair.x, pair.y);
  });
  __syncthreads();  // The pooled values' gradients are in place.
  Box gradient = {};
  if (place.pools) {
    float upstream[kChunk];
    load_halves(place.chunk(), upstream);
    BinChunk(op.pool.levels, place.element)
        .add_gradient(op.pool.boxes[target()][place.box], upstream, gradient);
  }
  const float4 part = {warp_sum<kSlabChunks>(gradient.x), warp_sum<kSlabChunks>(gradient.y),
                       warp_sum<kSlabChunks>(gradient.w), warp_sum<kSlabChunks>(gradient.h)};
  const bool owns_box = place.box < op.pool.box_count && place.in_slab == 0;
  float* const parts = op.partials[target()] + 4 * place.box;
  const int slab_pitch = 4 * op.pool.box_count;
  if (owns_box) *reinterpret_cast<float4*>(parts + block_x() * slab_pitch) = part;
  if (!is_last_slab(op) || !owns_box) return;
  const float4 sum = add_slabs(parts, op.slabs[0] + op.slabs[1], slab_pitch);
  climb(op.climb, target(), place.box, {sum.x, sum.y, sum.z, sum.w});
}

// Where a square's weight lies.
int fragment_index(int row, int k) {
  const int fragment = row / kTile * kSteps + k / kTile;
  const int lane = row % kTile / 2 * 4 + k % 8 / 2;
  return (fragment * kWarp + lane) * kChunk + k % kTile / 8 * 4 + row % 2 * 2 + k % 2;
}

// For the forward pass, and transposed for the backward one. Both are padded with zeros.
std::array<std::vector<Half>, 2> pack_weights(const Arguments& op, Context& context) {
  std::array<std::vector<Half>, 2> packed;
  packed.fill(std::vector<Half>(size_t{kSlab} * kSlab * op.squares * (op.slabs[0] + op.slabs[1])));
  for (int level = 0; level < 2; ++level) {
    const DenseLayer& layer = op.hidden.layers[level];
    std::vector<float> weights(static_cast<size_t>(layer.outputs) * layer.inputs);
    context.copy_now(weights.data(), layer.weights, weights.size() * sizeof(float));
    for (int unit = 0; unit < layer.outputs; ++unit) {
      for (int input = 0; input < layer.inputs; ++input) {
        const int square = (level * op.slabs[0] + input / kSlab) * op.squares + unit / kSlab;
        const size_t first = size_t{kSlab} * kSlab * square;
        packed[0][first + fragment_index(unit % kSlab, input % kSlab)] =
            packed[1][first + fragment_index(input % kSlab, unit % kSlab)] =
                to_half(weights[unit * layer.inputs + input]);
      }
    }
  }
  return packed;
}

}  // namespace

void launch(const RefineBoxes& op, cuda::Context& context) {
  const auto& [first, second] = op.hidden.layers;
  const int targets = op.pool.batch.size;
  const int groups = ceil_div(op.pool.box_count, kBlockBoxes);
  Arguments forward = {op,
                       op.pool.batch,
                       nullptr,
                       {ceil_div(first.inputs, kSlab), ceil_div(second.inputs, kSlab)},
                       ceil_div(std::max(first.outputs, second.outputs), kSlab),
                       {},
                       packed(context.allocate<unsigned>(size_t{1} * targets * groups), groups),
                       false};
  const int slabs = forward.slabs[0] + forward.slabs[1];
  const size_t partials = size_t{kSlab} * forward.squares * op.pool.box_count * slabs;
  forward.partials = packed(context.allocate<float>(targets * partials), partials);
  Arguments backward = forward;
  const auto weights = pack_weights(forward, context);
  forward.weights = reinterpret_cast<const uint4*>(context.upload(weights[0]));
  if (op.steps > 0) backward.weights = reinterpret_cast<const uint4*>(context.upload(weights[1]));
  for (int pass = 0; pass <= op.predicting_pass(); ++pass) {
    forward.predicts = pass == op.predicting_pass();
    context.launch(refine_forward_kernel, forward, kThreads, slabs, groups);
    if (pass < op.steps) context.launch(refine_backward_kernel, backward, kThreads, slabs, groups);
  }
}

}  // namespace faf::ops
