#include "bench/roofline.h"

namespace faf::bench {

double spin_tensor_cores() { throw std::logic_error("this build has no CUDA back end"); }
size_t free_gpu_bytes() { throw std::logic_error("this build has no CUDA back end"); }

}  // namespace faf::bench
