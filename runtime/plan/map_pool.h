// Lays out feature maps while a plan is built. When the builder drops a map, later ops reuse its
// memory, so a whole network cycles through a few buffers that stay in cache.
#pragma once

#include <memory>
#include <vector>

#include "runtime/plan/backend.h"

namespace faf::runtime {

struct Activation {
  ops::Octaves maps;
  std::shared_ptr<const void> lease;  // The memory is this map's while a copy of this lives.
};

class MapPool {
 public:
  explicit MapPool(Backend& backend) : backend_(backend) {}

  Activation take(int batch, int side, int high_channels, int low_channels = 0);
  // From now on the targets take turns, so all of a batch use the same work memory.
  void share() { shared_ = true; }
  bool shared() const { return shared_; }

 private:
  struct Buffer {
    std::byte* data;
    size_t bytes;
  };

  Backend& backend_;
  bool shared_ = false;
  std::vector<std::shared_ptr<const Buffer>> buffers_;
};

}  // namespace faf::runtime
