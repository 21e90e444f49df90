// Moves a tensor's elements to and from pairs of halves.
#pragma once

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"
#include "kernels/tensor/strided.h"

namespace faf::ops::cuda {

inline constexpr int kSquareThreads = 256;

// One that is past the tensor's edge is not real: it reads as zero, and cannot be written.
struct Element {
  const Strided& tensor;
  std::ptrdiff_t at;
  bool real;

  __device__ float read() const {
    if (!real) return 0;
    return tensor.halves ? unpack_halves(static_cast<const Half*>(tensor.data)[at].bits).x
                         : static_cast<const float*>(tensor.data)[at];
  }

  __device__ void write(float value) const {
    if (tensor.halves) {
      static_cast<Half*>(tensor.data)[at].bits = static_cast<uint16_t>(pack_halves(value, 0));
    } else {
      static_cast<float*>(tensor.data)[at] = value;
    }
  }
};

// A block moves a square of cells and channels through shared memory, so that its loads and stores
// both follow their own side's memory.
class Square {
 public:
  // The squares cover this many cells and channels of each image, which may pass the tensor's.
  __device__ Square(const Strided& tensor, int cells, int channels, int index)
      : tensor_(tensor),
        image_(index / count(cells, channels)),
        first_cell_(index % count(cells, channels) / ceil_div(channels, kWarp) * kWarp),
        first_channel_(index % ceil_div(channels, kWarp) * kWarp),
        cells_(cells),
        channels_(channels) {}

  FAF_HD static int count(int cells, int channels) {
    return ceil_div(cells, kWarp) * ceil_div(channels, kWarp);
  }

  __device__ int image() const { return image_; }

  // Calls visit(its place in shared memory, the element, its channel).
  template <class Visit>
  __device__ __forceinline__ void for_each_element(Visit visit) const {
    const bool channels_last = tensor_.channel_step == 1;
#pragma unroll
    for (int line = 0; line < kWarp; line += kSquareThreads / kWarp) {
      const int row = channels_last ? line + warp() : lane();
      const int column = channels_last ? lane() : line + warp();
      const int cell = first_cell_ + row;
      const int channel = first_channel_ + column;
      const bool real =
          image_ < tensor_.images && cell < tensor_.cells() && channel < tensor_.channels;
      const std::ptrdiff_t at =
          tensor_.offset(image_, channel, cell / tensor_.width, cell % tensor_.width);
      visit(block_shared<Values>().of[row][column], Element{tensor_, at, real}, channel);
    }
  }

  // Calls visit(two channels in shared memory, their cell, the first of them).
  template <class Visit>
  __device__ __forceinline__ void for_each_pair(Visit visit) const {
#pragma unroll
    for (int first = 0; first < kWarp * kWarp; first += 2 * kSquareThreads) {
      const int row = (first + 2 * thread()) / kWarp;
      const int column = 2 * thread() % kWarp;
      if (first_cell_ + row < cells_ && first_channel_ + column < channels_)
        visit(&block_shared<Values>().of[row][column], first_cell_ + row, first_channel_ + column);
    }
  }

  // Calls write(two halves, their cell, the first one's channel), with zeros past the tensor.
  template <class Write>
  __device__ __forceinline__ void to_halves(float gain, Write write) const {
    for_each_element([&](float& kept, Element element, int) { kept = gain * element.read(); });
    __syncthreads();
    for_each_pair([&](const float* pair, int cell, int channel) {
      write(pack_halves(pair[0], pair[1]), cell, channel);
    });
  }

 private:
  struct Values {
    float of[kWarp][kWarp + 1];  // The spare column spreads a column over the banks.
  };

  const Strided& tensor_;
  int image_, first_cell_, first_channel_, cells_, channels_;
};

}  // namespace faf::ops::cuda
