// The emulated card as a test can set it up, and the record of what was asked of it.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "tests/simt/simt.h"

namespace faf::simt {

struct Card {
  int capability = 90;
  int multiprocessors = 132;
  int driver = 13010;
  size_t memory_bytes = size_t{80} << 30U;
  bool integrated = false;  // A Jetson.
  bool busy = false;        // Another process holds it exclusively.
  bool runs_kernels = true;
  // A timing is made up from the launch's size. If this is set, its kernel also runs once.
  bool runs_timed_kernels = false;
};

struct KernelLaunch {
  const void* address;
  Index grid;
  unsigned threads;
  bool starts_early;
};

struct Record {
  std::vector<std::string> calls;  // Those that allocate, enqueue, capture or wait.
  std::vector<KernelLaunch> kernels;
  size_t pinned_upload_bytes = 0;
  size_t pageable_upload_bytes = 0;
  int timings = 0;
};

// cuda:0, whose driver serves all, and the cards after it. At the start, FAF_EMULATED_CARDS may
// list them, such as "ok,busy,full".
inline Card card;
inline std::vector<Card> other_cards;
inline Record record;

// Each call holds this while it runs.
inline std::unique_lock<std::recursive_mutex> begin_call(const char* recorded_name = nullptr) {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  if (recorded_name != nullptr) record.calls.emplace_back(recorded_name);
  return lock;
}

struct Allocation {
  const char* first = nullptr;
  size_t bytes = 0;
  bool pinned = false;
  int device = 0;
};

// Of no bytes for ordinary host memory.
Allocation allocation_of(const void* pointer);
// These two are of the calling thread's card.
const Card& current_card();
size_t device_bytes_in_use();
// Whether the calling thread is capturing a graph.
bool capturing();

}  // namespace faf::simt
