#pragma once

#include <stdexcept>

namespace faf::ops::cuda {

// A fault of the GPU or its driver, and not of the request: another device may still serve.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace faf::ops::cuda
