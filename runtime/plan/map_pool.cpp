#include "runtime/plan/map_pool.h"

namespace faf::runtime {

Activation MapPool::take(int batch, int side, int high_channels, int low_channels) {
  ops::Octaves maps = {{nullptr, side, side, high_channels, shared_}};
  if (low_channels > 0) maps.low = {nullptr, side / 2, side / 2, low_channels, shared_};
  if (shared_) batch = 1;
  const size_t high_bytes = backend_.element_bytes() * batch * maps.high.elements();
  const size_t bytes = high_bytes + backend_.element_bytes() * batch * maps.low.elements();

  std::shared_ptr<const Buffer> best;
  for (const auto& buffer : buffers_) {
    const bool fits = buffer.use_count() == 1 && buffer->bytes >= bytes;
    if (fits && (!best || buffer->bytes < best->bytes)) best = buffer;
  }
  if (!best) best = buffers_.emplace_back(new Buffer{backend_.allocate_bytes(bytes), bytes});

  maps.high.data = best->data;
  if (low_channels > 0) maps.low.data = best->data + high_bytes;
  return {maps, best};
}

}  // namespace faf::runtime
