// A model file's layers on a device, and the builder that appends them to a plan.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/plan/map_pool.h"
#include "weights/model_file.h"

namespace faf::runtime {

struct Channels {
  int high, low = 0;

  bool operator==(const Channels&) const = default;
};

struct ConvShape {
  std::string name;
  Channels in, out;
  int size = 3;
  int stride = 1;
};

struct ConvLayer {
  std::string name;
  ops::OctaveKernel kernel;
  ops::OctaveKernel shortcut;  // Of size 0 if there is none.
  const float* bias;           // The shortcut's is added in.
  Channels out;
  bool relu = true;
};

// A network's constructor is its one description: it asks a loader for each tensor by name and
// shape. A loader without a device only lists them in a schema, and its layers have no weights.
class LayerLoader {
 public:
  LayerLoader(const weights::ModelFile& model, Backend& backend)
      : model_(model), backend_(&backend) {}
  LayerLoader(const weights::ModelFile& model, weights::Schema& schema)
      : model_(model), schema_(&schema) {}

  const weights::ModelFile& model() const { return model_; }
  Backend* backend() const { return backend_; }

  // On the host.
  std::vector<float> floats(const std::string& name, const weights::Shape& shape) const;
  // On the device, as are the rest.
  const float* vector(const std::string& name, int length) const;
  ConvLayer conv(const ConvShape& shape, const std::optional<ConvShape>& shortcut = {}) const;
  // Its in and out are left for the plan to fill in.
  ops::DenseLayer dense(const std::string& name, int inputs, int outputs) const;

 private:
  ops::OctaveKernel kernel(const ConvShape& shape) const;
  // Weights that the trackers of one model share, once `lay_out` has put them on the device.
  const void* shared(const std::string& name, const weights::Shape& shape,
                     const std::function<const void*(const std::vector<float>&)>& lay_out) const;

  const weights::ModelFile& model_;
  Backend* backend_ = nullptr;
  weights::Schema* schema_ = nullptr;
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
                  const weights::PixelStatistics& pixels, float zoom = 1) const;
  // After adding `skip` if there is one.
  Activation conv(const ConvLayer& layer, const Activation& in, const Activation& skip = {},
                  const ops::Focus& focus = {}) const;
};

}  // namespace faf::runtime
