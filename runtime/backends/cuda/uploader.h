// Brings parts of frames to the GPU: gathered into pinned memory, then sent as one copy.
#pragma once

#include "kernels/cpu/thread_pool.h"
#include "runtime/backends/cuda/handles.h"
#include "runtime/plan/backend.h"

namespace faf::runtime {

class Uploader {
 public:
  explicit Uploader(ops::cpu::ThreadPool* pool = nullptr) : pool_(pool) {}

  // Backend::make_readable(). The stream must have finished what the last call enqueued.
  void make_readable(std::span<const Image> images, std::span<const SearchRegion> regions,
                     std::span<ops::Frame> frames, cudaStream_t stream);

 private:
  // What the targets read of one image.
  struct Demand {
    ops::Region all = {};
    size_t area = 0;
    int part = -1;  // Once `all` is listed.
  };
  struct Part {
    const ops::Frame* source;
    ops::Region region;
    size_t offset;
  };

  void follow(const Image& image, cudaStream_t stream);
  int add_part(const ops::Frame& source, const ops::Region& region);
  void send(cudaStream_t stream);

  ops::cpu::ThreadPool* pool_;
  std::vector<Demand> demands_;
  std::vector<Part> parts_;
  std::vector<int> part_of_region_;
  size_t bytes_ = 0;
  size_t capacity_ = 0;
  PinnedMemory pinned_;
  DeviceMemory device_;
  Event ready_;
};

std::unique_ptr<Preloader> make_cuda_preloader(int index);

}  // namespace faf::runtime
