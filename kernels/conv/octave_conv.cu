// Lays a run of layers out as launches: who pools what, how K is split, and which tile runs.
// The kind of tile and the splits change the order of the sums, so they follow from the shape and
// the number of multiprocessors alone. Only the choice among tiles of one kind is timed.
#include "kernels/conv/octave_conv.h"

#include <algorithm>
#include <map>

#include "kernels/conv/implicit_gemm.cuh"

namespace faf::ops {
namespace {
using namespace cuda;
using namespace cuda::gemm;

constexpr int kPoolThreads = 128;
constexpr int kFocusShare = 4;  // A usual focus covers under a quarter of the map.

struct Variant {
  void (*kernel)(Arguments);
  bool deep;
  int threads, quads, channels;
};

template <class T>
Variant variant() {
  return {conv_kernel<T>, T::kDeep, T::kThreads, T::kQuads, T::kChannels};
}

// Two stages leave room for more blocks, which is how sm_75 hides its synchronous copies.
Variant tile_variant(int tile) {
  constexpr bool kDeepTile = true;
  constexpr bool kWideTile = false;
  const std::array<Variant, kConvTiles> all = {
      // Tile<deep, warps along the quads, warps along the channels, groups in a warp, stages>
      variant<Tile<kDeepTile, 1, 1, 2, 4>>(),  // Small maps.
      variant<Tile<kDeepTile, 1, 1, 1, 4>>(),  // Half the channels, so twice the blocks.
      variant<Tile<kDeepTile, 1, 1, 1, 2>>(),  // The same in two stages.
      variant<Tile<kWideTile, 2, 1, 2, 3>>(),  // 32 quads.
      variant<Tile<kWideTile, 4, 1, 2, 2>>(),  // 64 quads, in two stages.
      variant<Tile<kWideTile, 2, 2, 2, 3>>(),  // 32 quads with twice the channels,
      variant<Tile<kWideTile, 2, 2, 4, 3>>(),  // and with four times.
  };
  return all.at(tile);
}

struct AveragePool {
  Batch batch;
  Map in, out;
};

// For a map whose maker could not pool it. One thread for each 16 bytes of the output.
template <int kPool>
__global__ void average_kernel(const __grid_constant__ AveragePool op) {
  const int at = grid_thread() * kChunk;
  if (!enter(op.batch) || at >= op.out.elements()) return;
  const int cell = at / op.out.channels;
  const int first = (cell / op.out.width * op.in.width + cell % op.out.width) * kPool;
  float mean[kChunk] = {};
#pragma unroll
  for (int i = 0; i < kPool * kPool; ++i) {
    const int from =
        (first + i / kPool * op.in.width + i % kPool) * op.in.channels + at % op.out.channels;
    add_halves(op.in.of<Half>(target()) + from, 1.0F / (kPool * kPool), mean);
  }
  store_halves(mean, op.out.of<Half>(target()) + at);
}

struct Layer {
  std::vector<Launch> pooling;
  Arguments arguments;
  bool deep;
};

// Finds the pooled copy of a map. If an earlier layer of the run made the map, it writes the copy
// too.
class PooledMaps {
 public:
  explicit PooledMaps(Context& context) : context_(context) {}

  void made_by(Layer& layer) {
    for (Output& output : layer.arguments.outputs)
      known_[output.map.data] = {
          layer.arguments.batch, layer.arguments.focus.box ? nullptr : &output, {}};
  }

  Map pooled(const Map& map, int pool, Layer& reader) {
    if (pool == 1) return map;
    const Batch& batch = reader.arguments.batch;
    Known& known = known_[map.data];
    if (known.batch.size != batch.size || known.batch.gate.first != batch.gate.first)
      known = {batch, nullptr, {}};
    Map& copy = known.copies.at(pool / 4);
    if (copy) return copy;
    copy = {nullptr, map.height / pool, map.width / pool, map.channels};
    copy.data = context_.allocate<Half>(static_cast<size_t>(batch.size) * copy.elements());
    if (pool == 2 && known.maker != nullptr) {
      known.maker->pooled = copy.of<Half>(0);
    } else {
      reader.pooling.emplace_back(
          pool == 2 ? average_kernel<2> : average_kernel<4>, AveragePool{batch, map, copy},
          kPoolThreads, dim3(ceil_div(copy.elements() / kChunk, kPoolThreads), 1, batch.size));
    }
    return copy;
  }

 private:
  struct Known {
    Batch batch;
    Output* maker;
    std::array<Map, 2> copies;  // Pooled by 2 and by 4.
  };

  Context& context_;
  std::map<const void*, Known> known_;
};

int quads_of(const Map& map) { return ceil_div(map.height, 2) * ceil_div(map.width, 2); }

Output bind(const ConvSum& sum, Layer& layer, PooledMaps& maps) {
  Output output = {};
  output.map = sum.out;
  output.residual = sum.residual;
  output.bias = sum.bias;
  output.quads = quads_of(sum.out);
  for (int i = 0; i < sum.term_count; ++i) {
    const ConvTerm& term = sum.terms[i];
    const int steps = ceil_div(term.size * term.size * term.in.channels, step_depth(layer.deep));
    output.terms[i] = {.in = maps.pooled(term.in, term.pool, layer),
                       .weights = static_cast<const uint4*>(term.weights),
                       .size = term.size,
                       .stride = term.stride,
                       .pad = term.pad,
                       .steps = steps,
                       .per_channels = ceil_div(1 << kTapShift, term.in.channels / kRowMultiple),
                       .per_size = ceil_div(1 << kTapShift, term.size),
                       .upsampled = term.upsampled};
    output.steps += steps;
    if (term.upsampled) output.upsampled_steps += steps;
  }
  return output;
}

int count_tiles(const Map& map, int targets, int quads, int channels) {
  return ceil_div(targets * quads_of(map), quads) * ceil_div(map.channels, channels);
}

void bind(const OctaveConv& op, Layer& layer, PooledMaps& maps, const Context& context) {
  const auto warp_tiles = [&](const Map& map) {
    return count_tiles(map, op.batch.size, kWarpQuads, 2 * kGroupChannels);
  };
  const int busy =
      ceil_div(warp_tiles(op.out.high) + warp_tiles(op.out.low), op.focus.box ? kFocusShare : 1);
  const std::optional<int> forced = context.forced_tile();
  layer.deep = forced ? tile_variant(*forced).deep : busy < 4 * context.multiprocessors();
  Arguments& arguments = layer.arguments;
  arguments = {op.batch, op.focus, {}, op.relu, 1, nullptr};
  int splits = std::min(context.multiprocessors() / busy, 8);
  for (const Frequency to : {kHigh, kLow}) {
    arguments.outputs[to] = bind(lower(op, to), layer, maps);
    if (op.out[to]) splits = std::min(splits, arguments.outputs[to].steps / 6);
  }
  // Adding the splits up costs about as much as a dozen steps, so two do not repay it.
  if (layer.deep && splits > 2) arguments.splits = splits;
  maps.made_by(layer);
}

// The layers run one after another, so they share this memory.
void give_split_memory(std::span<Layer> layers, Context& context) {
  const auto groups = [](const Arguments& arguments, Frequency to) {
    return count_tiles(arguments.outputs[to].map, arguments.batch.size, kWarpQuads, kGroupChannels);
  };
  constexpr int kGroupPartials = 2 * kCorners * kWarp;
  int most = 0;
  for (const Layer& layer : layers) {
    const Arguments& arguments = layer.arguments;
    if (arguments.splits > 1)
      most =
          std::max(most, (groups(arguments, kHigh) + groups(arguments, kLow)) * arguments.splits);
  }
  if (most == 0) return;
  auto* const partials = context.allocate<float4>(static_cast<size_t>(most) * kGroupPartials);
  auto* const arrivals = context.allocate<unsigned>(most);
  for (Layer& layer : layers) {
    Arguments& arguments = layer.arguments;
    if (arguments.splits == 1) continue;
    arguments.arrivals = arrivals;
    arguments.outputs[kHigh].partials = partials;
    arguments.outputs[kLow].partials =
        partials + groups(arguments, kHigh) * arguments.splits * kGroupPartials;
  }
}

Launch tiled(Arguments arguments, int tile) {
  const Variant chosen = tile_variant(tile);
  int tiles = 0;
  for (Output& output : arguments.outputs) {
    output.channel_tiles = ceil_div(output.map.channels, chosen.channels);
    output.tiles = count_tiles(output.map, arguments.batch.size, chosen.quads, chosen.channels);
    tiles += output.tiles;
  }
  return {chosen.kernel, arguments, chosen.threads, dim3(tiles, arguments.splits)};
}

std::string shape_name(const Arguments& arguments) {
  const auto sizes = [](const Map& map) {
    return faf::format("{}x{}x{}", map.height, map.width, map.channels);
  };
  std::string name = std::to_string(arguments.batch.size) + (arguments.focus.box ? " focused" : "");
  for (const Output& output : arguments.outputs) {
    name += faf::format(", {} from", sizes(output.map));
    for (const Term& term : output.terms) {
      if (term.in) name += faf::format(" {}*{}", sizes(term.in), term.size);
    }
  }
  return name;
}

int choose_tile(const Layer& layer, Context& context) {
  if (const std::optional<int> forced = context.forced_tile()) return *forced;
  // No target exists yet, so the trials open every gate and focus on the middle.
  Arguments trial = layer.arguments;
  trial.batch.gate = {};
  if (trial.focus.box) {
    const Map& map = trial.outputs[kHigh].map;
    const Vec2 size = Vec2{static_cast<float>(map.width), static_cast<float>(map.height)} *
                      static_cast<float>(trial.focus.stride);
    trial.focus.box = {context.upload(std::vector{Box::around(size * 0.5F, size * 0.3F)})};
  }
  std::vector<int> tiles;
  std::vector<Launch> trials;
  for (int tile = 0; tile < kConvTiles; ++tile) {
    if (tile_variant(tile).deep != layer.deep) continue;
    tiles.push_back(tile);
    trials.push_back(tiled(trial, tile));
  }
  return tiles.at(context.fastest(shape_name(trial), trials));
}

}  // namespace

void launch(std::span<const OctaveConv> layers, cuda::Context& context) {
  std::vector<Layer> bound(layers.size());
  PooledMaps maps(context);
  for (size_t i = 0; i < layers.size(); ++i) bind(layers[i], bound[i], maps, context);
  give_split_memory(bound, context);
  for (const Layer& layer : bound) {
    for (const Launch& pooling : layer.pooling) context.add(pooling);
    context.add(tiled(layer.arguments, choose_tile(layer, context)));
  }
}

}  // namespace faf::ops
