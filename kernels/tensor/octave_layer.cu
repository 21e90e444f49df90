// Brings a layer's tensors to the form that the tracker's convolution takes, and its outputs back.
// Maps that have that form already are used in place. Floats are scaled into the range of halves.
#include "kernels/tensor/octave_layer.h"

#include "kernels/conv/cuda_weights.h"
#include "kernels/tensor/square.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = kSquareThreads;
constexpr int kSurveyed = 6;  // Two maps, then four paths.

struct Gains {
  float maps, weights;
};

FAF_HD int squares(const Strided& tensor) {
  return tensor.images * Square::count(tensor.cells(), tensor.channels);
}

struct Survey {
  Strided tensors[kSurveyed];
  int blocks;      // For each tensor.
  float* largest;  // For each block.
  float products;  // In the longest sum.
  Gains* gains;
};

// blockIdx.y is the tensor. Infinity and NaN are left out, and so spoil only their own outputs.
__global__ void __launch_bounds__(kThreads) survey_kernel(const __grid_constant__ Survey op) {
  await_earlier_kernels();
  const Strided& tensor = op.tensors[block_y()];
  float largest = 0;
  for (int i = block_x(); i < squares(tensor); i += op.blocks) {
    Square(tensor, tensor.cells(), tensor.channels, i)
        .for_each_element([&](float&, Element element, int) {
          const float size = fabsf(element.read());
          if (size < INFINITY) largest = fmaxf(largest, size);
        });
  }
  largest = BlockTeam::largest(largest);
  if (thread() == 0) op.largest[block_y() * op.blocks + block_x()] = largest;
}

// No sum can then pass 2^15.
__global__ void __launch_bounds__(kThreads) gains_kernel(const __grid_constant__ Survey op) {
  await_earlier_kernels();
  float maps = 1e-30F;
  float weights = 1e-30F;
  for (int i = thread(); i < kSurveyed * op.blocks; i += kThreads) {
    const float largest = op.largest[i];
    maps = fmaxf(maps, i < 2 * op.blocks ? largest : 0);
    weights = fmaxf(weights, i < 2 * op.blocks ? 0 : largest);
  }
  const Gains gains = {16 / BlockTeam::largest(maps),
                       2048 / op.products / BlockTeam::largest(weights)};
  if (thread() == 0) *op.gains = gains;
}

struct Conversion {
  Strided tensor;
  Map map;
  const Gains* gains;  // Null for none.
  const float* bias;
  bool relu;

  __device__ uint32_t& pair(int image, int cell, int channel) const {
    return *reinterpret_cast<uint32_t*>(map.of<Half>(image) + cell * map.channels + channel);
  }
};

__global__ void __launch_bounds__(kThreads) import_kernel(const __grid_constant__ Conversion op) {
  await_earlier_kernels();
  const Square square(op.tensor, op.tensor.cells(), op.map.channels, block_x());
  square.to_halves(
      op.gains != nullptr ? op.gains->maps : 1,
      [&](uint32_t pair, int cell, int channel) { op.pair(square.image(), cell, channel) = pair; });
}

__global__ void __launch_bounds__(kThreads) export_kernel(const __grid_constant__ Conversion op) {
  await_earlier_kernels();
  const Square square(op.tensor, op.tensor.cells(), op.map.channels, block_x());
  const float undo = op.gains != nullptr ? 1 / op.gains->maps / op.gains->weights : 1;
  square.for_each_pair([&](float* kept, int cell, int channel) {
    const float2 pair = unpack_halves(op.pair(square.image(), cell, channel));
    kept[0] = pair.x;
    kept[1] = pair.y;
  });
  __syncthreads();
  square.for_each_element([&](const float& kept, Element element, int channel) {
    if (!element.real) return;
    const float value = kept * undo + (op.bias != nullptr ? op.bias[channel] : 0);
    element.write(op.relu && value < 0 ? 0 : value);
  });
}

struct Packing {
  struct Path {
    Strided weights;
    int outputs, inputs;  // With their padding.
    Half* packed;

    FAF_HD int depth() const { return packed_depth(weights.cells() * inputs); }
    FAF_HD int taps() const { return ceil_div(depth(), inputs); }
    FAF_HD int squares() const { return outputs * Square::count(taps(), inputs); }
  };

  Path paths[4];
  const Gains* gains;
};

// blockIdx.y is the path. An output is an image, and a tap a cell.
__global__ void __launch_bounds__(kThreads) pack_kernel(const __grid_constant__ Packing op) {
  await_earlier_kernels();
  const Packing::Path& path = op.paths[block_y()];
  if (block_x() >= path.squares()) return;
  const Square square(path.weights, path.taps(), path.inputs, block_x());
  square.to_halves(op.gains != nullptr ? op.gains->weights : 1, [&](uint32_t pair, int tap,
                                                                    int input) {
    const int depth = tap * path.inputs + input;
    if (depth >= path.depth()) return;
    *reinterpret_cast<uint32_t*>(path.packed + packed_index(path.outputs, square.image(), depth)) =
        pair;
  });
}

int padded(int channels) { return ceil_div(channels, kRowMultiple) * kRowMultiple; }

bool is_aligned(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) % sizeof(uint4) == 0;
}

bool is_map(const Strided& tensor) {
  const Strided dense =
      Strided::dense(nullptr, 0, 0, tensor.height, tensor.width, padded(tensor.channels));
  return tensor.channels == 0 || (tensor.halves && is_aligned(tensor.data) &&
                                  tensor.channels == dense.x_step && tensor.channel_step == 1 &&
                                  tensor.x_step == dense.x_step && tensor.y_step == dense.y_step &&
                                  (tensor.images == 1 || tensor.image_step == dense.image_step));
}

Map map_for(const Strided& tensor, bool in_place, Workspace& workspace) {
  if (tensor.channels == 0) return {};
  Map map = {tensor.data, tensor.height, tensor.width, padded(tensor.channels)};
  if (!in_place) map.data = workspace.take<Half>(size_t{1} * tensor.images * map.elements());
  return map;
}

const Gains* find_gains(const OctaveLayer& op, Context& context, Workspace& workspace) {
  const auto& [from_high, from_low] = op.weights;
  Survey survey = {};
  int most = 0;
  int count = 0;
  for (const Strided& tensor : {op.in[kHigh], op.in[kLow], from_high[kHigh], from_high[kLow],
                                from_low[kHigh], from_low[kLow]}) {
    survey.tensors[count++] = tensor;
    most = std::max(most, squares(tensor));
  }
  survey.blocks = std::min(ceil_div(most, 4), 4 * context.multiprocessors());
  survey.largest = workspace.take<float>(kSurveyed * survey.blocks);
  survey.products =
      static_cast<float>(op.size() * op.size() * (op.in[kHigh].channels + op.in[kLow].channels));
  survey.gains = workspace.take<Gains>(1);
  context.add({survey_kernel, survey, kThreads, dim3(survey.blocks, kSurveyed)});
  context.add({gains_kernel, survey, kThreads, dim3(1)});
  return survey.gains;
}

OctaveKernel pack_paths(const OctaveLayer& op, const Gains* gains, Context& context,
                        Workspace& workspace) {
  OctaveKernel kernel = {op.size(), op.stride};
  Packing packing = {{}, gains};
  int count = 0;
  int most = 0;
  for (const Frequency from : {kHigh, kLow}) {
    for (const Frequency to : {kHigh, kLow}) {
      if (!op.has_path(from, to)) continue;
      Packing::Path& path = packing.paths[count++];
      path = {op.weights[from][to], padded(op.out[to].channels), padded(op.in[from].channels),
              nullptr};
      kernel.paths[from][to] = path.packed = workspace.take<Half>(path.outputs * path.depth());
      most = std::max(most, path.squares());
    }
  }
  context.add({pack_kernel, packing, kThreads, dim3(most, count)});
  return kernel;
}

}  // namespace

void launch(const OctaveLayer& op, cuda::Context& context, Workspace& workspace) {
  const auto convert = [&](void (*kernel)(Conversion), const Conversion& conversion) {
    if (conversion.map && conversion.map.data != conversion.tensor.data)
      context.add({kernel, conversion, kThreads, dim3(squares(conversion.tensor))});
  };
  const Gains* const gains = op.in[kHigh].halves ? nullptr : find_gains(op, context, workspace);
  const bool writes_in_place = is_map(op.out[kHigh]) && is_map(op.out[kLow]) && is_aligned(op.bias);
  OctaveConv conv = {.batch = {op.in[kHigh].images},
                     .in = {map_for(op.in[kHigh], is_map(op.in[kHigh]), workspace),
                            map_for(op.in[kLow], is_map(op.in[kLow]), workspace)},
                     .kernel = pack_paths(op, gains, context, workspace),
                     .out = {map_for(op.out[kHigh], writes_in_place, workspace),
                             map_for(op.out[kLow], writes_in_place, workspace)},
                     .bias = op.bias,
                     .relu = op.relu && writes_in_place};
  if (!writes_in_place || op.bias == nullptr)
    conv.bias = context.allocate<float>(conv.out.high.channels + conv.out.low.channels);
  for (const Frequency from : {kHigh, kLow})
    convert(import_kernel, {op.in[from], conv.in[from], gains, nullptr, false});
  launch(std::span(&conv, 1), context);
  for (const Frequency to : {kHigh, kLow})
    convert(export_kernel, {op.out[to], conv.out[to], gains, op.bias_of(to), op.relu});
}

}  // namespace faf::ops
