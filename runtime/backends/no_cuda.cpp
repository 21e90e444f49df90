#include <stdexcept>

#include "runtime/backends/backends.h"
#include "runtime/backends/stream.h"

namespace faf::runtime {

GpuList list_gpus() { return {{}, "this build has no CUDA back end; build it with nvcc"}; }

std::unique_ptr<Backend> make_cuda_backend(int index, const CudaOptions& /*options*/) {
  throw std::logic_error("a build without CUDA lists " + usable_gpu(index).name);
}

// Both throw, as there is no GPU.
void enqueue(const TensorOp& /*op*/, int gpu, void* /*stream*/, ops::Workspace* /*workspace*/) {
  usable_gpu(gpu);
}
void wait_for(int gpu, void* /*stream*/) { usable_gpu(gpu); }

}  // namespace faf::runtime
