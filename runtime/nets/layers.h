// A model file's layers on a device, and the builder that appends them to a plan.
#pragma once

#include <string>
#include <vector>

#include "runtime/plan/map_pool.h"
#include "weights/model_file.h"

namespace faf::runtime {

struct ConvLayer {
  std::string name;
  ops::OctaveKernel kernel;
  ops::OctaveKernel shortcut;  // Of size 0 if there is none.
  const float* bias;           // The shortcut's is added in.
  int high_channels, low_channels;
  bool relu = true;
};

// Widths come from the file, which the schema has already checked.
class LayerLoader {
 public:
  LayerLoader(const weights::ModelFile& model, Backend& backend)
      : model_(model), backend_(backend) {}

  std::vector<float> floats(const std::string& name) const;
  std::vector<float> floats(const std::string& name, int first_output, int count) const;
  ConvLayer conv(const std::string& name, int stride = 1, const std::string& shortcut = {},
                 int shortcut_stride = 1) const;
  // One group's share of a plain convolution without padding: these outputs, from these inputs.
  struct Slice {
    int first_output, outputs, first_input, inputs;
  };
  ops::OctaveKernel unpadded_kernel(const std::string& name, const Slice& slice) const;
  const float* bias(const std::string& name, const Slice& slice) const;
  // Its in and out are left for the plan to fill in.
  ops::DenseLayer dense(const std::string& name) const;

 private:
  ops::OctaveKernel kernel(const std::string& name, int stride) const;
  int outputs(const std::string& name) const;

  const weights::ModelFile& model_;
  Backend& backend_;
};

// A plan under construction, and the targets that its next ops are for.
struct Builder {
  Plan& plan;
  Backend& backend;
  MapPool& pool;
  ops::Batch batch;

  Builder with(const ops::Batch& other) const { return {plan, backend, pool, other}; }

  template <class T>
  ops::PerTarget<T> allocate(size_t count = 1) const {
    if (pool.shared()) return {backend.allocate<T>(count)};
    return backend.allocate_each<T>(batch.size, count);
  }

  // Normalised as the model expects.
  Activation crop(ops::PerTarget<const ops::Frame> frames,
                  ops::PerTarget<const ops::Window> windows, int side,
                  const weights::Architecture& architecture, float zoom = 1) const;
  // After adding `skip` if there is one.
  Activation conv(const ConvLayer& layer, const Activation& in, const Activation& skip = {},
                  const ops::Focus& focus = {}) const;
};

}  // namespace faf::runtime
