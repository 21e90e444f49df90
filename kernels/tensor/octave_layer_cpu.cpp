// A task takes a chunk of the output's tiles. It maps their windows to points once, and then, for
// one panel of output channels after another, maps the kernels, multiplies and maps back. So
// nothing but the tensors themselves leaves the cache, and the weights need no packing.
#include "kernels/tensor/octave_layer.h"

#include <span>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tensor/octave_layer_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/gemm-inl.h"
#include "kernels/tensor/cpu_passes.h"
#include "kernels/tensor/tile_schemes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

using cpu::Chunk;
using cpu::ConvPass;
using cpu::kSliceChannels;
using cpu::Slice;

constexpr int kPanel = std::max(kRowMultiple, 2 * kLanes);
static_assert(cpu::kWidestPanel % kPanel == 0);

// A matrix for each point. The gap keeps them out of each other's cache sets.
struct Matrices {
  Matrices(int side, int count, int floats, cpu::Scratch& scratch)
      : side(side), step(floats + kRowMultiple), first(scratch.take<float>(count * step)) {}

  float* operator[](int point) const { return first + point * step; }
  Square points_at(int offset) const { return {first + offset, std::ptrdiff_t{side} * step, step}; }

  int side, step;
  float* first;
};

Square square_at(const Strided& cells, int channel, int y, int x) {
  return {cells.at(0, channel, y, x), cells.y_step, cells.x_step};
}

// Writes the means of `pool` x `pool` cells as a row.
void pool_row(const Strided& source, int pool, float* row) {
  const Floats share = splat(1.0F / static_cast<float>(pool * pool));
  for (int x = 0; x < source.width; x += pool, row += kSliceChannels) {
    for (int c = 0; c < source.channels; c += kLanes) {
      Floats sum = splat(0);
      for (int i = 0; i < pool * pool; ++i)
        sum = hn::Add(sum, load(source.at(0, c, i / pool, x + i % pool)));
      store(hn::Mul(sum, share), row + c);
    }
  }
}

// A dense copy of a slice's pooled cells, with zeros past the map.
Strided stage(const Slice& slice, int image, Region reached, cpu::Scratch& scratch) {
  const int pool = slice.pool;
  const auto dense = [&](int height, int width) {
    const int floats = height * width * kSliceChannels;
    auto* const values = scratch.take<float>(floats);
    if (slice.channels % kLanes != 0) std::fill_n(values, floats, 0);
    return Strided::dense(values, 1, slice.channels, height, width, kSliceChannels);
  };
  const Strided staged = dense(reached.height(), reached.width());
  const Region inside = {std::max(reached.left, 0), std::max(reached.top, 0),
                         std::min(reached.right, slice.in->width / pool),
                         std::min(reached.bottom, slice.in->height / pool)};
  const Strided unpooled = pool > 1 ? dense(pool, inside.width() * pool) : Strided{};
  float* done = staged.at(0, 0, 0, 0);
  for (int y = inside.top; y < inside.bottom; ++y) {
    const int left = inside.left - reached.left;
    const Strided row = staged.part(
        0, 0, kSliceChannels, {left, y - reached.top, left + inside.width(), y - reached.top + 1});
    std::fill(done, row.at(0, 0, 0, 0), 0);
    done = row.at(0, 0, 0, row.width);
    const Region source = {inside.left * pool, y * pool, inside.right * pool, (y + 1) * pool};
    cpu::copy_cells(slice.in->part(image, slice.first, kSliceChannels, source),
                    pool > 1 ? unpooled : row);
    if (pool > 1) pool_row(unpooled, pool, row.at(0, 0, 0, 0));
  }
  std::fill(done, staged.at(1, 0, 0, 0), 0);
  return staged;
}

// A slice's kernels for one panel, as [input][y][x][output].
void gather_kernels(const Slice& slice, int first_output, float* to) {
  const Strided& weights = *slice.weights;
  const int size = weights.width;
  const int taps = weights.cells();
  const int outputs = std::min(kPanel, weights.images - first_output);
  if (outputs < kPanel) std::fill_n(to, slice.channels * taps * kPanel, 0);
  // Seen as an image whose channels are the outputs, and whose rows follow the weights' memory.
  Strided from = {weights.at(first_output, slice.first, 0, 0), 1, outputs};
  from.channel_step = weights.image_step;
  Strided target = Strided::dense(to, 1, outputs, 1, slice.channels * taps, kPanel);
  const bool in_order =
      weights.x_step == 1 && weights.y_step == size && weights.channel_step == taps;
  from.height = 1;
  from.width = target.width = in_order ? target.width : slice.channels;
  from.x_step = in_order ? 1 : weights.channel_step;
  if (in_order) return cpu::copy_cells(from, target);
  target.x_step *= taps;
  for (int tap = 0; tap < taps; ++tap) {
    from.data = weights.at(first_output, slice.first, tap / size, tap % size);
    target.data = to + tap * kPanel;
    cpu::copy_cells(from, target);
  }
}

void multiply(Gemm product) {
  constexpr int kFewRows = kTileRows / 2;
  const int rest = product.rows % kTileRows <= kFewRows ? product.rows % kTileRows : 0;
  product.rows -= rest;
  gemm(product);
  if (rest == 0) return;
  product.a += product.rows * product.a_row_step;
  product.c += product.rows * product.columns;
  product.rows = rest;
  gemm<kFewRows>(product, 0, product.columns);
}

// Adds the bias and the upsampled term to a panel's cells, and rectifies them.
void finish(const ConvPass& pass, int image, int channel, Region cells, const Strided made) {
  HWY_ALIGN float bias[kPanel] = {};
  if (pass.bias != nullptr) std::copy_n(pass.bias + channel, made.channels, bias);
  const Floats floor = splat(pass.relu ? 0 : -INFINITY);
  const Strided coarse = pass.coarse;
  for (int y = 0; y < made.height; ++y) {
    for (int x = 0; x < made.width; ++x) {
      float* const cell = made.at(0, 0, y, x);
      const float* const below =
          coarse.data ? coarse.at(image, channel, (cells.top + y) / 2, (cells.left + x) / 2)
                      : nullptr;
      FAF_UNROLL
      for (int c = 0; c < kPanel; c += kLanes) {
        Floats values = hn::Add(load(cell + c), load(bias + c));
        if (below) values = hn::Add(values, load(below + c));
        store(hn::IfThenElse(hn::Lt(values, floor), floor, values), cell + c);
      }
    }
  }
}

template <class Scheme>
class ChunkTask {
 public:
  ChunkTask(const ConvPass& pass, Scheme scheme, const Chunk& chunk)
      : pass_(pass), scheme_(scheme), chunk_(chunk) {}

  // Makes the output channels from `first` up to `end`.
  void run(int first, int end, cpu::Scratch scratch) const {
    const int slices = static_cast<int>(pass_.slices.size());
    const int tiles = chunk_.count();
    const Matrices windows(scheme_.window, slices * points(), tiles * kSliceChannels, scratch);
    for (int s = 0; s < slices; ++s) map_windows(s, windows, scratch);
    const Matrices sums(scheme_.window, Scheme::kKeepsPointsApart ? points() : 1, tiles * kPanel,
                        scratch);
    for (int channel = first; channel < end; channel += kPanel) {
      for (int s = 0; s < slices; ++s) add_products(s, channel, windows, sums, scratch);
      write(channel, sums, scratch);
    }
  }

 private:
  static constexpr int kSide = Scheme::kTileSide;

  int points() const { return scheme_.window * scheme_.window; }

  void map_windows(int s, const Matrices& windows, cpu::Scratch scratch) const {
    const Slice& slice = pass_.slices[s];
    const int step = kSide * pass_.stride;
    const int pad = pass_.size / 2;
    const Region& tiles = chunk_.tiles;
    const Region reached = {tiles.left * step - pad, tiles.top * step - pad,
                            (tiles.right - 1) * step - pad + scheme_.window,
                            (tiles.bottom - 1) * step - pad + scheme_.window};
    int at = s * points() * windows.step;
    for (int image = chunk_.first_image; image < chunk_.end_image; ++image) {
      cpu::Scratch rest = scratch;
      const Strided staged = stage(slice, image, reached, rest);
      for (int y = 0; y < tiles.height(); ++y) {
        for (int x = 0; x < tiles.width(); ++x, at += kSliceChannels) {
          for (int c = 0; c < slice.channels; c += kLanes)
            scheme_.map_window(square_at(staged, c, y * step, x * step), windows.points_at(at + c));
        }
      }
    }
  }

  void add_products(int s, int channel, const Matrices& windows, const Matrices& sums,
                    cpu::Scratch scratch) const {
    const Slice& slice = pass_.slices[s];
    const int taps = pass_.size * pass_.size;
    auto* const gathered = scratch.take<float>(slice.channels * taps * kPanel);
    gather_kernels(slice, channel, gathered);
    const Matrices kernels(scheme_.window, points(), slice.channels * kPanel, scratch);
    for (int input = 0; input < slice.channels; ++input) {
      for (int c = 0; c < kPanel; c += kLanes) {
        scheme_.map_kernel({gathered + input * taps * kPanel + c, pass_.size * kPanel, kPanel},
                           kernels.points_at(input * kPanel + c));
      }
    }
    for (int point = 0; point < points(); ++point) {
      const int sum = Scheme::kKeepsPointsApart ? point : 0;
      multiply({windows[s * points() + point], kSliceChannels, 1, kernels[point], sums[sum],
                chunk_.count(), kPanel, slice.channels, s > 0 || sum != point});
    }
  }

  void write(int channel, const Matrices& sums, cpu::Scratch scratch) const {
    const Region& tiles = chunk_.tiles;
    const Strided& out = pass_.out;
    const Region cells = {tiles.left * kSide, tiles.top * kSide,
                          std::min(tiles.right * kSide, out.width),
                          std::min(tiles.bottom * kSide, out.height)};
    const Strided whole_tiles =
        Strided::dense(scratch.take<float>(tiles.height() * tiles.width() * kSide * kSide * kPanel),
                       1, std::min(kPanel, out.channels - channel), tiles.height() * kSide,
                       tiles.width() * kSide, kPanel);
    const Strided made = whole_tiles.part(0, 0, kPanel, {0, 0, cells.width(), cells.height()});
    int at = 0;
    for (int image = chunk_.first_image; image < chunk_.end_image; ++image) {
      for (int y = 0; y < tiles.height(); ++y) {
        for (int x = 0; x < tiles.width(); ++x, at += kPanel) {
          for (int c = 0; c < kPanel; c += kLanes)
            Scheme::map_back(sums.points_at(at + c), square_at(made, c, y * kSide, x * kSide));
        }
      }
      finish(pass_, image, channel, cells, made);
      cpu::copy_cells(made, out.part(image, channel, kPanel, cells));
    }
  }

  const ConvPass& pass_;
  Scheme scheme_;
  Chunk chunk_;
};

template <class Scheme>
void run_as(const ConvPass& pass, Scheme scheme, cpu::Context& context) {
  constexpr int kWindowFloats = cpu::Scratch::kBytes / 2 / sizeof(float);
  const int tile_floats =
      static_cast<int>(pass.slices.size()) * scheme.window * scheme.window * kSliceChannels;
  const cpu::Chunks chunks(pass.out, Scheme::kTileSide,
                           std::min(Scheme::kMostTiles, kWindowFloats / tile_floats));
  // With too few chunks for the threads, split the channels too. That repeats the windows' maps.
  const int panels = ceil_div(pass.out.channels, kPanel);
  const int splits = std::min(ceil_div(context.threads(), chunks.count()), panels);
  context.for_each({}, chunks.count() * splits, [&](int, int task, cpu::Scratch scratch) {
    const int split = task % splits;
    ChunkTask(pass, scheme, chunks[task / splits])
        .run(panels * split / splits * kPanel, panels * (split + 1) / splits * kPanel, scratch);
  });
}

}  // namespace

void run_pass(const ConvPass& pass, cpu::Context& context) {
  // Smaller maps do not repay the kernels' transform.
  constexpr int kLeastCells = 16;
  if (pass.size == 3 && pass.stride == 1 && pass.out.cells() >= kLeastCells) {
    run_as(pass, WinogradScheme(), context);
  } else {
    run_as(pass, DirectScheme{pass.size}, context);
  }
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_pass);
void run(const OctaveLayer& op, cpu::Context& context, Workspace& workspace) {
  for (const cpu::ConvPass& pass : cpu::passes_of(op, workspace)) {
    if (!workspace.counts_only()) HWY_DYNAMIC_DISPATCH(run_pass)(pass, context);
  }
}

}  // namespace faf::ops
#endif
