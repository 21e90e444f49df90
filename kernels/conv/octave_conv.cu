// Lays a run of layers out as launches: who shares one, who pools what, how K is split, and
// which tile runs.
// The kind of tile and the splits change the order of the sums, so they follow from the shape and
// the number of multiprocessors alone. Only the choice among tiles of one kind is timed.
#include "kernels/conv/octave_conv.h"

#include <algorithm>
#include <deque>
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

bool same_targets(const Batch& a, const Batch& b) {
  return a.size == b.size && a.gate.first == b.gate.first;
}

// Whether the writer's output lies in any memory that the other layer uses.
bool disturbs(const OctaveConv& writer, const OctaveConv& other) {
  const Map& written = writer.out.high;
  const int end = writer.batch.size;
  const Map used[] = {other.in.high, other.in.low, other.skip.high, other.skip.low, other.out.high};
  const std::less<> before;
  return std::any_of(std::begin(used), std::end(used), [&](const Map& map) {
    return map && before(map.of<Half>(0), written.of<Half>(end)) &&
           before(written.of<Half>(0), map.of<Half>(end));
  });
}

bool can_share_launch(const OctaveConv& a, const OctaveConv& b) {
  return !a.out.low && !b.out.low && same_targets(a.batch, b.batch) && !disturbs(a, b) &&
         !disturbs(b, a);
}

// Finds the pooled copy of a map. If an earlier layer of the run made the map, it writes the copy
// too.
class PooledMaps {
 public:
  explicit PooledMaps(Context& context) : context_(context) {}

  void made_by(Layer& layer) {
    for (Output& output : layer.arguments.outputs)
      known_[output.map.data] = {layer.arguments.batch, output.focus.box ? nullptr : &output, {}};
  }

  Map pooled(const Map& map, int pool, Layer& reader) {
    if (pool == 1) return map;
    const Batch& batch = reader.arguments.batch;
    Known& known = known_[map.data];
    if (!same_targets(known.batch, batch)) known = {batch, nullptr, {}};
    Map& copy = known.copies.at(pool / 4);
    if (copy) return copy;
    copy = {nullptr, map.height / pool, map.width / pool, map.channels};
    copy.data = context_.allocate<Half>(static_cast<size_t>(batch.size) * copy.elements());
    if (known.maker != nullptr) {
      known.maker->pooled[pool / 4] = copy.of<Half>(0);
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

// What one of a launch's two outputs makes.
struct Part {
  const OctaveConv& op;
  Frequency to;
};

Output bind(const Part& part, Layer& layer, PooledMaps& maps) {
  const ConvSum sum = lower(part.op, part.to);
  Output output = {};
  output.map = sum.out;
  output.residual = sum.residual;
  output.focus = part.op.focus;
  output.bias = sum.bias;
  output.relu = part.op.relu;
  output.quads = quads_of(sum.out);
  for (int i = 0; i < sum.term_count; ++i) {
    const ConvTerm& term = sum.terms[i];
    const int steps = ceil_div(term.size * term.size * term.in.channels, step_depth(layer.deep));
    const Map in = maps.pooled(term.in, term.pool, layer);
    const int cell = in.channels / kChunk;
    output.terms[i] = {.in = in,
                       .weights = static_cast<const uint4*>(term.weights),
                       .size = term.size,
                       .stride = term.stride,
                       .pad = term.pad,
                       .steps = steps,
                       .across = term.stride * cell,
                       .down = term.stride * in.width * cell,
                       .to_next_row = (in.width - term.size) * cell,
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

void bind(const Part (&parts)[2], Layer& layer, PooledMaps& maps, const Context& context) {
  const Batch& batch = parts[0].op.batch;
  int busy = 0;
  for (const Part& part : parts) {
    busy += ceil_div(count_tiles(part.op.out[part.to], batch.size, kWarpQuads, 2 * kGroupChannels),
                     part.op.focus.box ? kFocusShare : 1);
  }
  const std::optional<int> forced = context.forced_tile();
  layer.deep = forced ? tile_variant(*forced).deep : busy < 4 * context.multiprocessors();
  Arguments& arguments = layer.arguments;
  arguments = {batch, {}, 1, nullptr};
  for (int i = 0; i < 2; ++i) arguments.outputs[i] = bind(parts[i], layer, maps);
  int splits = std::min(context.multiprocessors() / busy, 8);
  for (const Output& output : arguments.outputs) {
    if (output.map) splits = std::min(splits, output.steps / 6);
  }
  // Adding the splits up costs about as much as a dozen steps, so two do not repay it.
  if (layer.deep && splits > 2) arguments.splits = splits;
  maps.made_by(layer);
}

// The layers run one after another, so they share this memory.
void give_split_memory(std::deque<Layer>& layers, Context& context) {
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
  std::string name = std::to_string(arguments.batch.size);
  for (const Output& output : arguments.outputs) {
    name += faf::format(", {}{} from", sizes(output.map), output.focus.box ? " focused" : "");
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
  for (Output& output : trial.outputs) {
    if (!output.focus.box) continue;
    const Map& map = output.map;
    const Vec2 size = Vec2{static_cast<float>(map.width), static_cast<float>(map.height)} *
                      static_cast<float>(output.focus.stride);
    output.focus.box = {context.upload(std::vector{Box::around(size * 0.5F, size * 0.3F)})};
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
  std::deque<Layer> bound;  // They stay in place, for `maps` to point at.
  PooledMaps maps(context);
  for (size_t i = 0; i < layers.size(); ++i) {
    const OctaveConv& op = layers[i];
    const bool paired = i + 1 < layers.size() && can_share_launch(op, layers[i + 1]);
    if (paired) ++i;
    const Part parts[] = {{op, kHigh}, {layers[i], paired ? kHigh : kLow}};
    bind(parts, bound.emplace_back(), maps, context);
  }
  give_split_memory(bound, context);
  for (const Layer& layer : bound) {
    for (const Launch& pooling : layer.pooling) context.add(pooling);
    context.add(tiled(layer.arguments, choose_tile(layer, context)));
  }
}

}  // namespace faf::ops
