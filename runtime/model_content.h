#pragma once

#include <mutex>

#include "faf/tracker.h"
#include "runtime/backends/backends.h"
#include "weights/model_file.h"

namespace faf {

struct Model::Content {
  explicit Content(weights::ModelFile checked) : file(std::move(checked)) {}

  const weights::ModelFile file;
  mutable runtime::SharedWeights cpu_weights;
  // Worked out when first asked for, so that a run without states does not pay for it.
  mutable std::once_flag hashed;
  mutable std::string fingerprint;
};

}  // namespace faf
