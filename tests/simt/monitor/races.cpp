#include "tests/simt/monitor/races.h"

#include "tests/simt/simt.h"

namespace faf::simt {
namespace {

bool ordered_in_block(const Races::Access& first, const Races::Access& second) {
  return first.block == second.block &&
         (first.epoch < second.epoch ||
          (first.epoch == second.epoch && first.thread == second.thread));
}

}  // namespace

Races::Access Races::now() const {
  return {static_cast<uint32_t>(blocks_.size() - 1), blocks_.back().epoch, position.thread.x};
}

void Races::fence() {
  Block& block = blocks_.back();
  block.fence = now();
  if (block.counter != nullptr && block.counting_thread == position.thread.x) block.acquire = now();
}

void Races::count_up(const void* counter) {
  Block& block = blocks_.back();
  block.counter = counter;
  block.acquire = {};
  block.counting_thread = position.thread.x;
  if (ordered_in_block(block.fence, now())) block.releases[counter] = block.fence;
}

bool Races::precedes(const Access& earlier, bool shared) const {
  if (earlier.block == 0) return true;
  if (earlier.block == now().block) return ordered_in_block(earlier, now());
  if (shared) return true;  // Each block has its own shared memory.
  const Block& ours = blocks_.back();
  const auto& releases = blocks_[earlier.block].releases;
  const auto release = releases.find(ours.counter);
  return release != releases.end() && ordered_in_block(earlier, release->second) &&
         ordered_in_block(ours.acquire, now());
}

bool Races::collides(Word& word, bool writes, bool shared) const {
  const bool safe =
      precedes(word.write, shared) &&
      (!writes || (precedes(word.reads[0], shared) && precedes(word.reads[1], shared)));
  if (writes) {
    word = {now(), {}};
  } else {
    if (!ordered_in_block(word.reads[0], now())) word.reads[1] = word.reads[0];
    word.reads[0] = now();
  }
  return !safe;
}

}  // namespace faf::simt
