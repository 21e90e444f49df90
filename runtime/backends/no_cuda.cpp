#include <stdexcept>

#include "runtime/backends/backends.h"

namespace faf::runtime {

GpuList list_gpus() { return {{}, "this build has no CUDA back end, as nvcc was not found"}; }

std::unique_ptr<Backend> make_cuda_backend(int index) {
  throw std::runtime_error("cannot use cuda:" + std::to_string(index) + ": " +
                           list_gpus().why_none);
}

}  // namespace faf::runtime
