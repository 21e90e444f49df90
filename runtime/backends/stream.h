// Runs an op on a caller's CUDA stream, without a back end or a plan. cuda/ defines these, or
// no_cuda.cpp.
#pragma once

#include <variant>

#include "kernels/tensor/octave_layer.h"
#include "kernels/tensor/roi_pool.h"
#include "kernels/tensor/vote_batch.h"

namespace faf::runtime {

using TensorOp = std::variant<ops::RoiPool, ops::OctaveLayer, ops::VoteBatch>;

// Only a layer has a workspace, and nothing is enqueued if that only counts.
void enqueue(const TensorOp& op, int gpu, void* stream, ops::Workspace* workspace = nullptr);
void wait_for(int gpu, void* stream);

}  // namespace faf::runtime
