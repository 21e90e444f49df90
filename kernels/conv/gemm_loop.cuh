// The implicit GEMM's K loop. It runs through every term, fed by asynchronous copies.
//
// Other instructions than products limit its speed. So whatever holds for a whole term is worked
// out before the loop, which leaves each copy an address and one bit of a mask.
#pragma once

#include "kernels/conv/gemm_layout.cuh"

namespace faf::ops::cuda::gemm {

// A thread copies this chunk of this row, and of every T::kRowsAtOnce-th row after it.
template <class T>
struct CopyPlace {
  __device__ CopyPlace()
      : row(thread() / T::kChunks), chunk(thread() % T::kChunks), at(T::swizzled(row, chunk)) {}

  int row, chunk, at;
};

// Copies one term's weights, a step at each call.
template <class T>
class WeightFeed {
 public:
  __device__ WeightFeed(const Term& term, int step, int first_channel, int channels)
      : rows_left_(channels - first_channel - place_.row), step_chunks_(T::kChunks * channels) {
    const int unit = (step * T::kChunks + place_.chunk) / kUnitChunks;
    next_ = term.weights + (unit * channels + first_channel + place_.row) * kUnitChunks +
            place_.chunk % kUnitChunks;
  }

  __device__ __forceinline__ void load(typename T::Stage& stage) {
#pragma unroll
    for (int row = 0; row < T::kChannels; row += T::kRowsAtOnce)
      copy_async(stage.weights + place_.at + row * T::kChunks, next_ + row * kUnitChunks,
                 row < rows_left_);
    next_ += step_chunks_;
  }

 private:
  static constexpr int kUnitChunks = kUnitDepth / kChunk;

  CopyPlace<T> place_;
  int rows_left_, step_chunks_;
  const uint4* next_;
};

// The same for the term's cells. Places are in chunks, and unsigned, which keeps their sums in 32
// bits. Those outside the map may wrap.
template <class T>
class CellFeed {
 public:
  __device__ CellFeed(const Term& term, int step, const Quad (&quads)[T::kPasses])
      : term_(term), depth_(step * T::kChunks + place_.chunk) {
    const Map& in = term.in;
#pragma unroll
    for (int pass = 0; pass < T::kPasses; ++pass) {
      const Quad& quad = quads[pass];
      const int halve = term.upsampled ? 1 : 0;
      const int top = (quad.y >> halve) * term.stride - term.pad;
      const int left = (quad.x >> halve) * term.stride - term.pad;
      const unsigned corners = term.upsampled ? min(quad.corners, 1U) : quad.corners;
      first_[pass] = ((quad.target * in.height + top) * in.width + left) * (in.channels / kChunk);
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        rows_[pass][i] = taps_inside(top + i * term.stride, in.height, corners & 0b11U << 2 * i);
        columns_[pass][i] = taps_inside(left + i * term.stride, in.width, corners & 0b101U << i);
      }
    }
  }

  template <bool kMayBeUpsampled>
  __device__ __forceinline__ void load(typename T::Stage& stage) {
    const unsigned tap = depth_ / (kRowMultiple / kChunk) * term_.per_channels >> kTapShift;
    const unsigned tap_y = tap * term_.per_size >> kTapShift;
    const unsigned tap_x = tap - tap_y * term_.size;
    const unsigned from_first = depth_ + tap_y * term_.to_next_row;
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      if (kMayBeUpsampled && corner > 0 && term_.upsampled) break;
#pragma unroll
      for (int pass = 0; pass < T::kPasses; ++pass) {
        const unsigned from =
            first_[pass] + from_first + corner / 2 * term_.down + corner % 2 * term_.across;
        const unsigned inside =
            rows_[pass][corner / 2] >> tap_y & columns_[pass][corner % 2] >> tap_x;
        // Neighbouring taps read the same cells again, so these go through L1.
        copy_async<true>(stage.cells[corner] + place_.at + pass * T::kThreads,
                         static_cast<const uint4*>(term_.in.data) + from, (inside & 1U) != 0);
      }
    }
    depth_ += T::kChunks;
  }

 private:
  // A bit for each tap along an axis that lies in the map, if any corner wants them.
  __device__ unsigned taps_inside(int first, int extent, unsigned corners) const {
    const auto below = [](int taps) { return (1U << max(taps, 0)) - 1; };
    return corners == 0 ? 0 : below(min(extent - first, term_.size)) & ~below(-first);
  }

  const Term term_;
  CopyPlace<T> place_;
  unsigned depth_;
  unsigned first_[T::kPasses], rows_[T::kPasses][2], columns_[T::kPasses][2];
};

// `meanwhile` runs while the first fragments are on their way.
template <class T, int kUsedCorners, class Meanwhile>
__device__ __forceinline__ void multiply(const typename T::Stage& stage, typename T::Sums& sums,
                                         Meanwhile meanwhile) {
  const int weight_row = T::first_group() * kGroupChannels + lane() / 16 * 8 + lane() % 8;
  const int cell_row = T::first_quad() + lane() % 16;
#pragma unroll
  for (int k = 0; k < (T::kDeep ? 1 : 2); ++k) {
    const int chunk = 2 * (T::kDeep ? warp() : k);
    uint32_t a[kUsedCorners][4];
    uint32_t b[T::kGroups][4];
#pragma unroll
    for (int group = 0; group < T::kGroups; ++group)
      load_matrices(b[group], stage.weights + T::swizzled(weight_row, chunk + lane() / 8 % 2) +
                                  group * kGroupChannels * T::kChunks);
#pragma unroll
    for (int corner = 0; corner < kUsedCorners; ++corner)
      load_matrices(a[corner], stage.cells[corner] + T::swizzled(cell_row, chunk + lane() / 16));
    if (k == 0) meanwhile();
    mma_tiles(sums, a, b);
  }
}

template <class T>
__device__ __forceinline__ void upsample(typename T::Sums& sums) {
#pragma unroll
  for (int corner = 1; corner < kCorners; ++corner) {
#pragma unroll
    for (int i = 0; i < 8 * T::kGroups; ++i) sums[corner][i / 4][i % 4] = sums[0][i / 4][i % 4];
  }
}

// A place in the steps of all the terms.
struct Cursor {
  __device__ Cursor(const Output& output, int steps) : step(steps) {
    while (step >= output.terms[term].steps) step -= output.terms[term++].steps;
  }

  // Calls visit(term, its first step, how many) for each term on the way.
  template <class Visit>
  __device__ __forceinline__ void advance(const Output& output, int steps, Visit visit) {
    while (steps > 0) {
      const int count = min(steps, output.terms[term].steps - step);
      visit(output.terms[term], step, count);
      steps -= count;
      step += count;
      if (step < output.terms[term].steps) return;
      ++term;
      step = 0;
    }
  }

  int term = 0;
  int step;
};

// Sums the steps from `first` up to `end`. The copies run T::kStages - 1 steps ahead.
template <class T>
class Pipeline {
 public:
  __device__ Pipeline(const Output& output, int first_channel, int first, int end)
      : output_(output),
        first_channel_(first_channel),
        steps_(end - first),
        upsampled_steps_(min(max(output.upsampled_steps - first, 0), steps_)),
        copied_(output, first) {}

  // This comes first, and needs nothing of an earlier kernel.
  __device__ __forceinline__ void start_weights() const {
    int next = 0;
    Cursor(copied_).advance(output_, lead(), [&](const Term& term, int step, int count) {
      WeightFeed<T> weights(term, step, first_channel_, output_.map.channels);
#pragma unroll 1
      for (; count > 0; --count) weights.load(stage(next++));
    });
  }

  __device__ __forceinline__ void run(const Quad (&quads)[T::kPasses], typename T::Sums& sums) {
    start_cells(quads);
    sum<1>(0, upsampled_steps_, quads, sums);
    upsample<T>(sums);
    sum<kCorners>(upsampled_steps_, steps_, quads, sums);
  }

 private:
  __device__ int lead() const { return min(T::kStages - 1, steps_); }
  __device__ static typename T::Stage& stage(int index) {
    return block_shared<typename T::Shared>().stages[index];
  }

  __device__ __forceinline__ void start_cells(const Quad (&quads)[T::kPasses]) {
    int next = 0;
    copied_.advance(output_, lead(), [&](const Term& term, int step, int count) {
      CellFeed<T> cells(term, step, quads);
#pragma unroll 1
      for (; count > 0; --count) {
        cells.template load<true>(stage(next++));
        commit_copies();
      }
    });
    for (; next < T::kStages - 1; ++next) commit_copies();
  }

  // The upsampled terms come first, so the copies have left them once the products have.
  template <int kUsedCorners>
  __device__ __forceinline__ void sum(int first, int end, const Quad (&quads)[T::kPasses],
                                      typename T::Sums& sums) {
    // The last steps have nothing left to copy.
    const int fed_end = max(first, min(end, steps_ - lead()));
    copied_.advance(output_, fed_end - first, [&](const Term& term, int step, int count) {
      WeightFeed<T> weights(term, step, first_channel_, output_.map.channels);
      CellFeed<T> cells(term, step, quads);
#pragma unroll 1
      for (; count > 0; --count) {
        take_step<kUsedCorners>(sums, [&](typename T::Stage& free) {
          weights.load(free);
          cells.template load<kUsedCorners == 1>(free);
        });
      }
    });
#pragma unroll 1
    for (int step = fed_end; step < end; ++step)
      take_step<kUsedCorners>(sums, [](typename T::Stage& /*free*/) {});
  }

  template <int kUsedCorners, class Fill>
  __device__ __forceinline__ void take_step(typename T::Sums& sums, Fill fill) {
    wait_copies<T::kStages - 2>();
    __syncthreads();  // This step has landed, and the stage of the last one is free.
    multiply<T, kUsedCorners>(stage(full_), sums, [&] {
      fill(stage(free_));
      commit_copies();
    });
    free_ = full_;
    full_ = full_ == T::kStages - 1 ? 0 : full_ + 1;
  }

  const Output& output_;
  int first_channel_, steps_, upsampled_steps_;
  Cursor copied_;
  int full_ = 0;
  int free_ = T::kStages - 1;
};

}  // namespace faf::ops::cuda::gemm
