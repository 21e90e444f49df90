// A task takes a chunk of the output. It prepares the input under it once, and then gathers the
// kernels of one panel of output channels after another. So the weights need no packing, and
// nothing but the tensors themselves leaves the cache.
#include "kernels/tensor/octave_layer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tensor/octave_layer_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/conv/cpu_tile-inl.h"
#include "kernels/cpu/gemm-inl.h"
#include "kernels/tensor/panel-inl.h"
#include "kernels/tensor/winograd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

// The tracker's register tile, swept over the chunk. Its "tiles" are single cells.
struct DirectTask {
  static constexpr int kTileSide = 1;
  static constexpr int kMostTiles = 288;

  static int window(const ConvPass& pass) { return std::max(pass.size, pass.stride); }

  // Makes the output channels from `first` up to `end`.
  void run(int first, int end, cpu::Scratch scratch) const {
    const int slices = static_cast<int>(pass.slices.size());
    auto* const staged = scratch.take<Strided>(slices);
    auto* const windows = scratch.take<const int*>(slices);
    for (int s = 0; s < slices; ++s) {
      staged[s] = stage(pass.slices[s], chunk, pass.stride, pass.size, scratch);
      windows[s] = window_offsets(staged[s], scratch);
    }
    const Region& cells = chunk.tiles;
    const Strided sums =
        take_cells(staged[0].images, kPanel, cells.height(), cells.width(), scratch);
    for (int channel = first; channel < end; channel += kPanel) {
      std::fill(sums.at(0, 0, 0, 0), sums.at(sums.images, 0, 0, 0), 0);
      for (int s = 0; s < slices; ++s)
        add_slice(pass.slices[s], staged[s], windows[s], channel, sums.at(0, 0, 0, 0), scratch);
      for (int image = 0; image < sums.images; ++image) {
        finish(pass, chunk.first_image + image, channel, cells,
               sums.part(image, 0, pass.out.channels - channel, sums.whole()));
      }
    }
  }

  // In bytes, and padded to whole register tiles.
  const int* window_offsets(const Strided& staged, cpu::Scratch& scratch) const {
    int* const table = scratch.take<int>(chunk.count() + kTileRows);
    int* entry = table;
    for (int image = 0; image < staged.images; ++image) {
      for (int y = 0; y < chunk.tiles.height(); ++y) {
        for (int x = 0; x < chunk.tiles.width(); ++x) {
          *entry++ = static_cast<int>(staged.offset(image, 0, y * pass.stride, x * pass.stride)) *
                     cpu::kWordBytes;
        }
      }
    }
    std::fill_n(entry, kTileRows, 0);
    return table;
  }

  void add_slice(const Slice& slice, const Strided& staged, const int* windows, int channel,
                 float* sums, cpu::Scratch scratch) const {
    const cpu::PanelShape shape(pass.size, slice.channels, FloatArithmetic::kKind);
    auto* const weights = scratch.take<float>(kPanel / cpu::kPanelChannels * shape.words);
    for (int c = 0; c < kPanel; c += cpu::kPanelChannels) {
      gather_kernels(slice, channel + c,
                     kernels_at(weights + c / cpu::kPanelChannels * shape.words, slice,
                                cpu::kPanelChannels, true),
                     scratch);
    }
    const Patch<FloatArithmetic> patch = {
        FloatArithmetic({}), static_cast<const uint8_t*>(staged.data),
        static_cast<int>(staged.y_step) * cpu::kWordBytes, weights, shape};
    const int cells = chunk.count();
    for (int c = 0; c < kPanel; c += 2 * kLanes) {
      for (int cell = 0; cell < cells; cell += kTileRows) {
        HWY_ALIGN float tile[kTileRows * 2 * kLanes];
        sum_tile<2>(patch, windows + cell, cells - cell, patch.weights_of(c), tile);
        for (int p = 0; p < std::min(kTileRows, cells - cell); ++p) {
          float* const sum = sums + (cell + p) * kPanel + c;
          FAF_UNROLL
          for (int at = 0; at < 2 * kLanes; at += kLanes)
            store(hn::Add(load(sum + at), load(tile + p * 2 * kLanes + at)), sum + at);
        }
      }
    }
  }

  const ConvPass& pass;
  Chunk chunk;
};

// A matrix for each point. The gap keeps them out of each other's cache sets.
struct Matrices {
  Matrices(int floats, cpu::Scratch& scratch)
      : step(floats + kRowMultiple), first(scratch.take<float>(Winograd::kPoints * step)) {}

  float* operator[](int point) const { return first + point * step; }
  Square points_at(int offset) const { return {first + offset, Winograd::kWindow * step, step}; }

  int step;
  float* first;
};

Square square_at(const Strided& cells, int image, int channel, int y, int x) {
  return {cells.at(image, channel, y, x), cells.y_step, cells.x_step};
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

struct WinogradTask {
  static constexpr int kTileSide = Winograd::kTileSide;
  static constexpr int kMostTiles = 72;

  static int window(const ConvPass& /*pass*/) { return Winograd::kWindow; }

  void run(int first, int end, cpu::Scratch scratch) const {
    const int slices = static_cast<int>(pass.slices.size());
    auto* const windows = scratch.take<Matrices>(slices);
    for (int s = 0; s < slices; ++s) windows[s] = map_windows(pass.slices[s], scratch);
    const Matrices sums(chunk.count() * kPanel, scratch);
    for (int channel = first; channel < end; channel += kPanel) {
      for (int s = 0; s < slices; ++s)
        multiply_slice(pass.slices[s], windows[s], channel, sums, s > 0, scratch);
      write(channel, sums, scratch);
    }
  }

  // Calls visit(the tile's first row and column within the chunk, its number).
  template <class Visit>
  HWY_INLINE void for_each_tile(int image, const Visit& visit) const {
    const Region& tiles = chunk.tiles;
    int tile = image * tiles.height() * tiles.width();
    for (int y = 0; y < tiles.height(); ++y) {
      for (int x = 0; x < tiles.width(); ++x) visit(y * kTileSide, x * kTileSide, tile++);
    }
  }

  Matrices map_windows(const Slice& slice, cpu::Scratch& scratch) const {
    const Matrices windows(chunk.count() * slice.padded_channels(), scratch);
    cpu::Scratch rest = scratch;
    const Strided staged = stage(slice, chunk, kTileSide, Winograd::kWindow, rest);
    for (int image = 0; image < staged.images; ++image) {
      for_each_tile(image, [&](int y, int x, int tile) HWY_ATTR {
        for (int c = 0; c < slice.channels; c += kLanes) {
          Winograd::map_window(square_at(staged, image, c, y, x),
                               windows.points_at(tile * slice.padded_channels() + c));
        }
      });
    }
    return windows;
  }

  void multiply_slice(const Slice& slice, const Matrices& windows, int channel,
                      const Matrices& sums, bool adds, cpu::Scratch scratch) const {
    const Strided taps =
        kernels_at(scratch.take<float>(slice.channels * 9 * kPanel), slice, kPanel, false);
    gather_kernels(slice, channel, taps, scratch);
    const Matrices kernels(slice.channels * kPanel, scratch);
    for (int input = 0; input < slice.channels; ++input) {
      for (int c = 0; c < kPanel; c += kLanes) {
        Winograd::map_kernel({taps.at(0, c, input, 0), 3 * kPanel, kPanel},
                             kernels.points_at(input * kPanel + c));
      }
    }
    for (int point = 0; point < Winograd::kPoints; ++point) {
      multiply({windows[point], slice.padded_channels(), 1, kernels[point], sums[point],
                chunk.count(), kPanel, slice.channels, adds});
    }
  }

  void write(int channel, const Matrices& sums, cpu::Scratch scratch) const {
    const Region& tiles = chunk.tiles;
    const Region cells = {tiles.left * kTileSide, tiles.top * kTileSide,
                          std::min(tiles.right * kTileSide, pass.out.width),
                          std::min(tiles.bottom * kTileSide, pass.out.height)};
    const Strided made =
        take_cells(1, kPanel, tiles.height() * kTileSide, tiles.width() * kTileSide, scratch)
            .part(0, 0, pass.out.channels - channel, {0, 0, cells.width(), cells.height()});
    for (int image = chunk.first_image; image < chunk.end_image; ++image) {
      for_each_tile(image - chunk.first_image, [&](int y, int x, int tile) HWY_ATTR {
        for (int c = 0; c < kPanel; c += kLanes)
          Winograd::map_back(sums.points_at(tile * kPanel + c), square_at(made, 0, c, y, x));
      });
      finish(pass, image, channel, cells, made);
    }
  }

  const ConvPass& pass;
  Chunk chunk;
};

template <class Task>
void run_as(const ConvPass& pass, cpu::Context& context) {
  // The prepared input may take half of a thread's scratch.
  constexpr int kMostFloats = cpu::Scratch::kBytes / 2 / sizeof(float);
  int tile_floats = 0;
  for (const Slice& slice : pass.slices)
    tile_floats += Task::window(pass) * Task::window(pass) * slice.padded_channels();
  const cpu::Chunks chunks(pass.out, Task::kTileSide,
                           std::min(Task::kMostTiles, kMostFloats / std::max(tile_floats, 1)));
  // With too few chunks for the threads, split the channels too. That repeats the preparation.
  const int panels = ceil_div(pass.out.channels, kPanel);
  const int splits = std::min(ceil_div(context.threads(), chunks.count()), panels);
  context.for_each({}, chunks.count() * splits, [&](int, int task, cpu::Scratch scratch) {
    const int split = task % splits;
    Task{pass, chunks[task / splits]}.run(panels * split / splits * kPanel,
                                          panels * (split + 1) / splits * kPanel, scratch);
  });
}

}  // namespace

void run_pass(const ConvPass& pass, cpu::Context& context) {
  // Fewer cells do not repay the kernels' transform.
  constexpr int kLeastCells = 16;
  if (pass.size == 3 && pass.stride == 1 && pass.out.cells() >= kLeastCells) {
    run_as<WinogradTask>(pass, context);
  } else {
    run_as<DirectTask>(pass, context);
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
