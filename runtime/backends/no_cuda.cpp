#include <stdexcept>

#include "runtime/backends/backends.h"

namespace faf::runtime {

GpuList list_gpus() { return {{}, "this build has no CUDA back end; build it with nvcc"}; }

std::unique_ptr<Backend> make_cuda_backend(int index, const CudaOptions& /*options*/) {
  throw std::logic_error("a build without CUDA lists " + usable_gpu(index).name);
}

}  // namespace faf::runtime
