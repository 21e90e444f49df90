// How the CPU cuts up an octave layer: into passes, each a plain convolution at one resolution, and
// those into slices of input channels and chunks of output tiles.
#pragma once

#include <vector>

#include "kernels/tensor/octave_layer.h"

namespace faf::ops::cpu {

inline constexpr int kWidestPanel = 32;  // Of output channels, on any instruction set.

struct Slice {
  const Strided* in;
  const Strided* weights;
  int pool;
  int first, channels;

  int padded_channels() const { return ceil_div(channels, kRowMultiple) * kRowMultiple; }
};

struct ConvPass {
  std::vector<Slice> slices;
  int size, stride;
  Strided out;
  Strided coarse = {};  // Upsampled and added, if there is one. Its cells hold whole panels.
  const float* bias = nullptr;
  bool relu = false;
};

// In the order to run them. They point into the layer.
std::vector<ConvPass> passes_of(const OctaveLayer& op, Workspace& workspace);

// The same rectangle of tiles in one image or more.
struct Chunk {
  int first_image, end_image;
  Region tiles;

  int count() const { return (end_image - first_image) * tiles.height() * tiles.width(); }
};

// Even chunks, as wide as can be, so that planes are read in long runs.
class Chunks {
 public:
  Chunks(const Strided& out, int tile_side, int most_tiles);

  int count() const { return images_.parts * rows_.parts * columns_.parts; }
  Chunk operator[](int index) const;

 private:
  struct Axis {
    Axis(int length, int most) : length(length), parts(ceil_div(length, most)) {}

    int longest() const { return ceil_div(length, parts); }
    int start(int part) const { return static_cast<int>(int64_t{length} * part / parts); }

    int length, parts;
  };

  Axis columns_, rows_, images_;
};

}  // namespace faf::ops::cpu
