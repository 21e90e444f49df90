// The functions under faftrack.ops, linked to the emulator, which takes host memory for a GPU's.
#include "faf/tensors.h"
#include "tools/python/bindings/kernels.h"

NB_MODULE(emulated_ops, module) {
  faf::python::bind_kernels(module);
  module.def("wait", [] { faf::kernels::Queue::cuda(0, nullptr).wait(); });
}
