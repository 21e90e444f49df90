// Runs CUDA kernels on the CPU, for tests. Each CUDA thread is a fiber, which gives way at barriers
// and at warp-wide instructions. Blocks, warps and lanes run in shuffled order, and a warp runs as
// far ahead as the barriers let it, so that a missing barrier shows as wrong numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace faf::simt {

inline constexpr int kLanes = 32;

struct Index {
  unsigned x = 1, y = 1, z = 1;
};

// What the running CUDA thread sees.
struct Position {
  Index thread, block, block_size;
};
extern Position position;

void run_grid(Index grid, unsigned threads, bool starts_early, const std::function<void()>& kernel);

// Whether any thread of the block voted.
bool barrier(bool vote);
void fence();
// atomicInc: returns the old value, and wraps to zero after `last`.
unsigned count_up(unsigned* counter, unsigned last);
// From here to its wait, a thread may read what the kernel before did not write.
void begin_constant_loads();
void await_earlier_kernels();

// Waits for all 32 lanes, then runs the instruction once over their operands. Aborts if they
// diverge.
using WarpInstruction = void (*)(void* const* operands_by_lane);
void warp_wide(WarpInstruction instruction, void* operands);

// The block's shared array for this key. It starts as NaN, and has its own heap block for ASan to
// guard.
void* shared_memory(const void* key, size_t bytes, size_t alignment);

// The destination holds NaN from the start of a copy until its wait, as it may hold anything on a
// GPU.
void start_copy(void* to, const void* from_or_null);
// Tells the monitor, if there is one, of ldmatrix's row.
void note_matrix_row(const void* row);
void commit_copies();
void wait_copies(size_t groups_left_pending);

[[noreturn]] void fail(const char* cause);

}  // namespace faf::simt
