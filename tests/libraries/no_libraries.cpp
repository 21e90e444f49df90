#include "tests/libraries/library_backend.h"

namespace faf::libraries {

bool available() { return false; }

runtime::Backend& backend(Fusion /*fusion*/) {
  throw std::logic_error("this build has no cuDNN and cuBLAS");
}

}  // namespace faf::libraries
