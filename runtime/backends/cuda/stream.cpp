#include "runtime/backends/stream.h"

#include "runtime/backends/cuda/handles.h"

namespace faf::runtime {
namespace {

using ops::cuda::check;
using ops::cuda::Launch;

class StreamContext final : public ops::cuda::Context {
 public:
  StreamContext(int gpu, void* stream, ops::Workspace* workspace)
      : stream_(static_cast<cudaStream_t>(stream)),
        workspace_(workspace),
        enqueues_(workspace == nullptr || !workspace->counts_only()) {
    check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, gpu),
          "describe a GPU");
  }

  int multiprocessors() const override { return multiprocessors_; }

  void* workspace(size_t bytes) override {
    void* const block = workspace_->take<std::byte>(bytes);
    if (enqueues_) check(cudaMemsetAsync(block, 0, bytes, stream_), "clear memory");
    return block;
  }

  void copy_now(void* /*to*/, const void* /*from*/, size_t /*bytes*/) override {
    throw std::logic_error("an op on a caller's stream must not wait for a copy");
  }

  // Timing them would mean waiting. So this takes the largest tile that still fills the GPU.
  size_t fastest(const std::string& /*shape*/, std::span<const Launch> trials) override {
    size_t best = 0;
    for (size_t i = 1; i < trials.size(); ++i) {
      const unsigned blocks = trials[i].grid().x;
      if (blocks < trials[best].grid().x && blocks >= 2U * multiprocessors_) best = i;
    }
    return best;
  }

  std::optional<int> forced_tile() const override { return {}; }

  void add(Launch launch) override {
    if (enqueues_) launch.enqueue(stream_);
  }

 private:
  cudaStream_t stream_;
  ops::Workspace* workspace_;
  bool enqueues_;
  int multiprocessors_ = 0;
};

}  // namespace

void enqueue(const TensorOp& op, int gpu, void* stream, ops::Workspace* workspace) {
  const DeviceScope scope(gpu);
  StreamContext context(gpu, stream, workspace);
  std::visit(
      [&]<class AnOp>(const AnOp& chosen) {
        if constexpr (std::is_same_v<AnOp, ops::OctaveLayer>) {
          ops::launch(chosen, context, *workspace);
        } else {
          ops::launch(chosen, context);
        }
      },
      op);
}

void wait_for(int gpu, void* stream) {
  const DeviceScope scope(gpu);
  check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "finish its work");
}

}  // namespace faf::runtime
