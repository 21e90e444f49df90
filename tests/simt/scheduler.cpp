#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "tests/simt/simt.h"
#include "tests/simt/watcher.h"

namespace faf::simt {

Position position;

namespace {

using boost::context::fiber;

constexpr size_t kStackBytes = size_t{128} << 10U;
constexpr size_t kCopyBytes = 16;
constexpr int kNotANumber = 0xff;  // In every byte of a half or a float.

struct Thread {
  enum State { kReady, kAtWarpInstruction, kAtBarrier, kDone };
  struct Copy {
    void* to;
    const void* from;
    size_t group;
  };

  fiber self, scheduler;
  State state = kDone;
  WarpInstruction instruction = nullptr;
  void* operands = nullptr;
  std::vector<Copy> copies;
  size_t committed_groups = 0;
};

struct SharedArray {
  const void* key;
  size_t bytes;
  std::unique_ptr<void, void (*)(void*)> memory;
};

// The fibers outlive a launch, since making one costs more than most kernels' threads do.
// They are never unwound, hence the pointer that is never freed.
std::array<Thread, 1024>* const threads = new std::array<Thread, 1024>;
Thread* running = nullptr;
const std::function<void()>* running_kernel = nullptr;
std::vector<SharedArray> shared_arrays;
std::minstd_rand shuffler;
bool coming_vote = false;
bool last_vote = false;

void give_way(Thread::State state) {
  Thread& thread = *running;
  thread.state = state;
  thread.scheduler = std::move(thread.scheduler).resume();
}

fiber make_fiber(unsigned index) {
  // Staggered sizes keep the stacks' tops out of each other's cache sets.
  struct Staggered : boost::context::protected_fixedsize_stack {
    size_t offset;
    boost::context::stack_context allocate() {
      auto stack = boost::context::protected_fixedsize_stack::allocate();
      stack.sp = static_cast<char*>(stack.sp) - offset;
      stack.size -= offset;
      return stack;
    }
  };
  return {std::allocator_arg, Staggered{{kStackBytes}, size_t{index} % 16 * 256},
          [](fiber&& scheduler) -> fiber {
            running->scheduler = std::move(scheduler);
            while (true) {
              (*running_kernel)();
              give_way(Thread::kDone);
            }
          }};
}

std::vector<unsigned> shuffled(unsigned count) {
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), shuffler);
  return order;
}

// Runs a warp until each of its lanes is at a barrier or done.
void run_warp(unsigned first, unsigned lanes) {
  const std::vector<unsigned> order = shuffled(lanes);
  while (true) {
    std::array<void*, kLanes> operands = {};
    int waiting = 0;
    for (const unsigned lane : order) {
      running = &(*threads)[first + lane];
      if (running->state == Thread::kDone) continue;
      position.thread = {first + lane, 0, 0};
      running->self = std::move(running->self).resume();
      operands[lane] = running->operands;
      waiting += running->state == Thread::kAtWarpInstruction ? 1 : 0;
    }
    if (watcher != nullptr) watcher->end_stretch();
    if (waiting == 0) return;
    const auto same = [](const Thread& thread) {
      return thread.instruction == running->instruction;
    };
    if (waiting < kLanes || !std::all_of(&(*threads)[first], &(*threads)[first] + kLanes, same)) {
      fail("the lanes of a warp did not all reach the same warp-wide instruction");
    }
    running->instruction(operands.data());
  }
}

void run_block(unsigned count) {
  if (watcher != nullptr) watcher->begin_block();
  for (const SharedArray& array : shared_arrays)
    std::memset(array.memory.get(), kNotANumber, array.bytes);
  for (unsigned i = 0; i < count; ++i) {
    Thread& thread = (*threads)[i];
    if (!thread.self) thread.self = make_fiber(i);
    thread.state = Thread::kReady;
    thread.copies.clear();
  }
  while (true) {
    for (const unsigned warp : shuffled((count + kLanes - 1) / kLanes)) {
      run_warp(warp * kLanes, std::min<unsigned>(kLanes, count - warp * kLanes));
    }
    const auto done =
        std::count_if(threads->begin(), threads->begin() + count,
                      [](const Thread& thread) { return thread.state == Thread::kDone; });
    if (done == count) return;
    if (done > 0) fail("some threads of a block left while others waited at a barrier");
    last_vote = std::exchange(coming_vote, false);
    if (watcher != nullptr) watcher->pass_barrier();
  }
}

}  // namespace

void fail(const char* cause) {
  std::fprintf(stderr, "CUDA emulator: %s\n", cause);
  std::abort();
}

void run_grid(Index grid, unsigned threads_in_block, bool starts_early,
              const std::function<void()>& kernel) {
  if (watcher != nullptr) watcher->begin_grid(starts_early);
  running_kernel = &kernel;
  position.block_size = {threads_in_block, 1, 1};
  for (const unsigned block : shuffled(grid.x * grid.y * grid.z)) {
    position.block = {block % grid.x, block / grid.x % grid.y, block / grid.x / grid.y};
    run_block(threads_in_block);
  }
  if (watcher != nullptr) watcher->end_grid();
  shared_arrays.clear();
}

bool barrier(bool vote) {
  coming_vote |= vote;
  give_way(Thread::kAtBarrier);
  return last_vote;
}

void fence() {
  if (watcher != nullptr) watcher->fence();
}

unsigned count_up(unsigned* counter, unsigned last) {
  if (watcher != nullptr) watcher->count_up(counter);
  return std::exchange(*counter, *counter >= last ? 0 : *counter + 1);
}

void begin_constant_loads() {
  if (watcher != nullptr) watcher->begin_constant_loads();
}

void await_earlier_kernels() {
  if (watcher != nullptr) watcher->await_earlier_kernels();
}

void note_matrix_row(const void* row) {
  if (watcher != nullptr) watcher->access(__builtin_return_address(0), row, kCopyBytes, false);
}

void warp_wide(WarpInstruction instruction, void* operands) {
  running->instruction = instruction;
  running->operands = operands;
  give_way(Thread::kAtWarpInstruction);
}

void* shared_memory(const void* key, size_t bytes, size_t alignment) {
  for (const SharedArray& array : shared_arrays) {
    if (array.key == key) return array.memory.get();
  }
  void* memory = nullptr;
  // Where an array starts among the banks does not matter, as no request spans two.
  if (posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) != 0)
    fail("out of memory");
  shared_arrays.push_back({key, bytes, {memory, std::free}});
  if (watcher != nullptr) watcher->add_shared(memory, bytes);
  return std::memset(shared_arrays.back().memory.get(), kNotANumber, bytes);
}

void start_copy(void* to, const void* from_or_null) {
  if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from_or_null)) % kCopyBytes !=
      0) {
    fail("an asynchronous copy is misaligned");
  }
  if (watcher != nullptr) {
    const auto* const site = static_cast<const char*>(__builtin_return_address(0));
    watcher->access(site, to, kCopyBytes, true);
    watcher->access(site - 1, from_or_null, kCopyBytes, false);
  }
  std::memset(to, kNotANumber, kCopyBytes);
  running->copies.push_back({to, from_or_null, running->committed_groups});
}

void commit_copies() { ++running->committed_groups; }

void wait_copies(size_t groups_left_pending) {
  constexpr char kZeros[kCopyBytes] = {};
  std::erase_if(running->copies, [&](const Thread::Copy& copy) {
    if (copy.group + groups_left_pending >= running->committed_groups) return false;
    if (watcher != nullptr) watcher->access(nullptr, copy.to, kCopyBytes, true);
    std::memcpy(copy.to, copy.from == nullptr ? kZeros : copy.from, kCopyBytes);
    return true;
  });
}

}  // namespace faf::simt
