#include "runtime/fork_barrier.h"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <thread>

namespace faf::runtime {
namespace {

// Not a shared_mutex: readers could starve the fork, and a child may not unlock one.
std::mutex gate;
std::atomic<int> barriers = 0;

void close_gate() {
  gate.lock();
  while (barriers > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void open_gate() { gate.unlock(); }

[[maybe_unused]] const int registered = pthread_atfork(close_gate, open_gate, open_gate);

}  // namespace

ForkBarrier::ForkBarrier() {
  const std::scoped_lock lock(gate);
  ++barriers;
}

ForkBarrier::~ForkBarrier() { --barriers; }

}  // namespace faf::runtime
