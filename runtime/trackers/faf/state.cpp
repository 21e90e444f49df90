#include "runtime/trackers/faf/state.h"

namespace faf::runtime {

FafState::FafState(Backend& backend, int targets, const Sizes& sizes, int sample_slots) {
  memory.shape = {sizes.sample_side, ops::kProjectedChannels};
  memory.slots = sizes.memory_slots;
  const auto lay_out = [&] {
    size_t bytes = 0;
    const auto place = [&]<class T>(ops::PerTarget<T>& array, int count) {
      if (block) array = {reinterpret_cast<T*>(block.first + bytes), block.stride_bytes};
      bytes += (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    };
    place(scalars, 1);
    place(filter, kFilterSize + projection_size(sizes.feature_channels));
    place(modulation[0], sizes.modulation[0]);
    place(modulation[1], sizes.modulation[1]);
    place(memory.weights, memory.slots);
    place(memory.labels, memory.slots * memory.shape.cells());
    place(memory.samples, sample_slots * memory.shape.elements());
    return bytes;
  };
  // Once to measure the block, and once to point into it.
  block = backend.allocate_each<std::byte>(targets, lay_out());
  lay_out();
}

}  // namespace faf::runtime
