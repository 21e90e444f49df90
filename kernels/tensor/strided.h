// The kernels of this folder serve a caller's tensors as they lie, whatever their shape and order.
// They need no plan. Those of the other folders serve a tracker's own maps.
#pragma once

#include <cstdint>

#include "kernels/core/region.h"

namespace faf::ops {

// A batch of maps, with under 2^31 elements. The steps count elements.
struct Strided {
  void* data = nullptr;
  int images = 0, channels = 0, height = 0, width = 0;
  std::ptrdiff_t image_step = 0, channel_step = 0, y_step = 0, x_step = 0;
  bool halves = false;  // Otherwise floats. Only the GPU's convolution takes halves.

  // Channels last and without gaps, but for those that bring a cell to `cell_step` elements.
  static Strided dense(void* data, int images, int channels, int height, int width,
                       std::ptrdiff_t cell_step) {
    const std::ptrdiff_t row = width * cell_step;
    return {data, images, channels, height, width, height * row, 1, row, cell_step};
  }

  FAF_HD int cells() const { return height * width; }
  FAF_HD int elements() const { return images * channels * cells(); }
  FAF_HD Region whole() const { return {0, 0, width, height}; }

  FAF_HD std::ptrdiff_t offset(int image, int channel, int y, int x) const {
    return image * image_step + channel * channel_step + y * y_step + x * x_step;
  }
  FAF_HD float* at(int image, int channel, int y, int x) const {
    return static_cast<float*>(data) + offset(image, channel, y, x);
  }

  // Some cells of one image of floats, with up to `count` channels from the first on.
  Strided part(int image, int first_channel, int count, const Region& region) const {
    Strided result = *this;
    result.data = at(image, first_channel, region.top, region.left);
    result.images = 1;
    result.channels = std::min(count, channels - first_channel);
    result.height = region.height();
    result.width = region.width();
    return result;
  }
};

// Deals out memory that the caller provides. Without any, it only counts.
class Workspace {
 public:
  static constexpr size_t kAlignment = 256;

  explicit Workspace(void* memory = nullptr)
      : counts_only_(memory == nullptr),
        first_(aligned(counts_only_ ? 1 : reinterpret_cast<uintptr_t>(memory))) {}

  bool counts_only() const { return counts_only_; }
  // With room to align the start.
  size_t bytes() const { return used_ + kAlignment; }

  template <class T>
  T* take(size_t count) {
    const uintptr_t address = first_ + used_;
    used_ += aligned(count * sizeof(T));
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  static size_t aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

  bool counts_only_;
  uintptr_t first_;
  size_t used_ = 0;
};

namespace cpu {
// Copies one image of floats to another of its shape, and so between memory formats.
void copy_cells(Strided from, Strided to);
}  // namespace cpu

}  // namespace faf::ops
