// One stream for each back end. A plan becomes a graph once, and then runs as a single launch.
#pragma once

#include "runtime/backends/backends.h"
#include "runtime/backends/cuda/uploader.h"
#include "runtime/backends/gpu_cache.h"

namespace faf::runtime {

class CudaBackend : public Backend, private ops::cuda::Context {
 public:
  using Backend::allocate;
  using Backend::upload;

  CudaBackend(int index, const Gpu& gpu, const CudaOptions& options = {});

  std::string name() const override { return faf::format("cuda:{} ({})", index_, name_); }
  size_t element_bytes() const override { return sizeof(ops::Half); }
  int efficient_batch() const override { return 12; }

  std::byte* allocate_bytes(size_t bytes) override;
  std::byte* allocate_visible_bytes(size_t bytes) override;
  void copy_bytes(void* to, const void* from, size_t bytes) override;
  void wait() override;
  void make_readable(std::span<const Image> images, std::span<const SearchRegion> regions,
                     std::span<ops::Frame> frames) override;
  std::unique_ptr<Preloader> make_preloader() override { return make_cuda_preloader(index_); }
  const void* pack(const ops::ConvWeights& weights) override;
  Program compile(const Plan& plan) override;

 protected:
  cudaStream_t stream() const { return stream_.get(); }
  std::vector<ops::cuda::Launch> prepare(std::span<const Step> steps);
  Program program(const Graph& graph);

 private:
  int multiprocessors() const override { return multiprocessors_; }
  void* workspace(size_t bytes) override { return allocate_bytes(bytes); }
  void copy_now(void* to, const void* from, size_t bytes) override;
  size_t fastest(const std::string& shape, std::span<const ops::cuda::Launch> trials) override;
  std::optional<int> forced_tile() const override { return options_.tile; }
  void add(ops::cuda::Launch launch) override { launches_.push_back(std::move(launch)); }

  Graph chain(std::span<const ops::cuda::Launch> launches) const;
  float milliseconds(const ops::cuda::Launch& launch) const;

  int index_;
  std::string name_;
  CudaOptions options_;
  GpuCache cache_;
  int multiprocessors_ = 0;
  bool starts_kernels_early_ = false;
  std::vector<ops::cuda::Launch> launches_;
  std::vector<DeviceMemory> blocks_;
  Uploader uploader_;
  Stream stream_;  // Goes first, and waits for its work.
};

}  // namespace faf::runtime
