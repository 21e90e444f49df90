// How a task of the CPU's convolution reads the caller's tensors, and writes a panel of channels.
#if defined(FAF_PANEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FAF_PANEL_INL_H
#undef FAF_PANEL_INL_H
#else
#define FAF_PANEL_INL_H
#endif

#include "kernels/cpu/simd-inl.h"
#include "kernels/tensor/cpu_passes.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

using cpu::Chunk;
using cpu::ConvPass;
using cpu::Slice;

constexpr int kPanel = std::max(kRowMultiple, 2 * kLanes);
static_assert(cpu::kWidestPanel % kPanel == 0);

// A vector may run past a cell's channels, even the last cell's. Those lanes are never used.
inline Strided take_cells(int images, int channels, int height, int width, cpu::Scratch& scratch) {
  auto* const values = scratch.take<float>(images * height * width * channels + kLanes);
  return Strided::dense(values, images, channels, height, width, channels);
}

// Writes the means of `pool` x `pool` cells as a row.
inline void pool_row(const Strided source, int pool, float* row) {
  const Floats share = splat(1.0F / static_cast<float>(pool * pool));
  for (int x = 0; x < source.width; x += pool, row += source.channels) {
    for (int c = 0; c < source.channels; c += kLanes) {
      Floats sum = splat(0);
      for (int down = 0; down < pool; ++down) {
        for (int across = 0; across < pool; ++across)
          sum = hn::Add(sum, load(source.at(0, c, down, x + across)));
      }
      store(hn::Mul(sum, share), row + c);
    }
  }
}

// A dense copy of a slice's pooled cells under a chunk, with zeros past the map. The tiles' windows
// have this side, and lie `step` cells apart.
inline Strided stage(const Slice& slice, const Chunk& chunk, int step, int window,
                     cpu::Scratch& scratch) {
  const int pool = slice.pool;
  const int pad = slice.weights->width / 2;
  const Region& tiles = chunk.tiles;
  const Region reached = {tiles.left * step - pad, tiles.top * step - pad,
                          (tiles.right - 1) * step - pad + window,
                          (tiles.bottom - 1) * step - pad + window};
  const Region inside = {std::max(reached.left, 0), std::max(reached.top, 0),
                         std::min(reached.right, slice.in->width / pool),
                         std::min(reached.bottom, slice.in->height / pool)};
  const Strided staged = take_cells(chunk.end_image - chunk.first_image, slice.channels,
                                    reached.height(), reached.width(), scratch);
  cpu::Scratch rest = scratch;
  const Strided unpooled = take_cells(1, slice.channels, pool, inside.width() * pool, rest);
  float* done = staged.at(0, 0, 0, 0);
  for (int image = 0; image < staged.images; ++image) {
    for (int y = inside.top; y < inside.bottom; ++y) {
      float* const row = staged.at(image, 0, y - reached.top, inside.left - reached.left);
      std::fill(done, row, 0);
      done = row + inside.width() * slice.channels;
      const Region source = {inside.left * pool, y * pool, inside.right * pool, (y + 1) * pool};
      Strided target = unpooled;
      if (pool == 1) target.data = row;
      cpu::copy_cells(
          slice.in->part(chunk.first_image + image, slice.first, slice.channels, source), target);
      if (pool > 1) pool_row(unpooled, pool, row);
    }
  }
  std::fill(done, staged.at(staged.images, 0, 0, 0), 0);
  return staged;
}

// A slice's kernels as an image whose rows are the inputs, whose columns are the taps, and whose
// channels are `count` outputs. `taps_first` says which of rows and columns lie further apart.
inline Strided kernels_at(void* memory, const Slice& slice, int count, bool taps_first) {
  Strided kernels = Strided::dense(memory, 1, count, slice.channels, slice.weights->cells(), count);
  if (taps_first) {
    kernels.y_step = count;
    kernels.x_step = std::ptrdiff_t{count} * slice.channels;
  }
  return kernels;
}

// Fills those in, with zeros for outputs past the last.
inline void gather_kernels(const Slice& slice, int first_output, Strided to, cpu::Scratch scratch) {
  const Strided& weights = *slice.weights;
  const int size = weights.width;
  const int taps = weights.cells();
  const int outputs = std::min(to.channels, weights.images - first_output);
  if (outputs < to.channels) std::fill_n(to.at(0, 0, 0, 0), to.image_step, 0);
  if (outputs <= 0) return;
  to.channels = outputs;
  Strided from = to;
  from.channel_step = weights.image_step;
  if (taps > 1 && weights.x_step == 1 && weights.y_step == size && weights.channel_step == taps) {
    // PyTorch's usual order is transposed in one run, and only then reordered.
    from.data = weights.at(first_output, slice.first, 0, 0);
    from.y_step = taps;
    from.x_step = 1;
    if (to.x_step < to.y_step) return cpu::copy_cells(from, to);
    const Strided between = take_cells(1, outputs, slice.channels, taps, scratch);
    cpu::copy_cells(from, between);
    return cpu::copy_cells(between, to);
  }
  Strided column = to;
  from.height = column.height = 1;
  from.width = column.width = slice.channels;
  from.x_step = weights.channel_step;
  column.x_step = to.y_step;
  for (int tap = 0; tap < taps; ++tap) {
    from.data = weights.at(first_output, slice.first, tap / size, tap % size);
    column.data = to.at(0, 0, 0, tap);
    cpu::copy_cells(from, column);
  }
}

// Adds the bias and the upsampled term to a panel's cells, rectifies them and writes them.
inline void finish(const ConvPass& pass, int image, int channel, Region cells, const Strided made) {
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
  cpu::copy_cells(made, pass.out.part(image, channel, kPanel, cells));
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
