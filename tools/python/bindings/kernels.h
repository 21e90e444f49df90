#pragma once

#include <nanobind/nanobind.h>

namespace faf::python {

// The private functions under faftrack.ops.
void bind_kernels(nanobind::module_& module);

}  // namespace faf::python
