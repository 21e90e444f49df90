// One stream for each back end. A plan is captured once, and then runs as a single graph launch.
#pragma once

#include <memory>

#include "kernels/cuda/context.h"
#include "runtime/plan/backend.h"

namespace faf::runtime {

// Makes a GPU the calling thread's current one, and then puts back the application's choice.
class DeviceScope {
 public:
  explicit DeviceScope(int index);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int index_;
  int previous_ = 0;
};

class CudaBackend : public Backend {
 public:
  CudaBackend(int index, std::string name);
  ~CudaBackend() override;

  std::string name() const override {
    return "cuda:" + std::to_string(index_) + " (" + name_ + ")";
  }
  size_t element_bytes() const override { return sizeof(ops::Half); }
  int efficient_batch() const override { return 7; }  // The first frame then takes five passes.

  std::byte* allocate_bytes(size_t bytes) override;
  void copy_bytes(void* to, const void* from, size_t bytes) override;
  void wait() override;
  const uint8_t* reach(std::span<const uint8_t> pixels) override;
  const void* pack(const ops::ConvWeights& weights) override;
  Program compile(const Plan& plan) override;

 protected:
  cudaStream_t stream() const { return stream_.get(); }
  void enqueue(const Op& op) const;
  // Captures what the function enqueues on the stream.
  Program record(const std::function<void()>& enqueue_all);

 private:
  template <class Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

  static Owned<void*> device_block(size_t bytes);

  int index_;
  std::string name_;
  Owned<cudaStream_t> stream_ = {nullptr, cudaStreamDestroy};
  std::vector<Owned<void*>> blocks_;
  Owned<void*> frame_ = {nullptr, cudaFree};
  size_t frame_bytes_ = 0;
  std::vector<Owned<cudaGraphExec_t>> graphs_;
};

}  // namespace faf::runtime
