#include "kernels/score/features.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/score/features_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/gemm-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

constexpr int kBandCells = 54;

void normalise(const NormaliseFeatures& op, int target) {
  const float* const in = op.in.of<float>(target);
  const int channels = op.in.channels;
  Floats squares = splat(0);
  for (int cell = 0; cell < op.in.elements(); cell += channels) {
    Floats of_cell = splat(0);  // Its own chain, so that the cells overlap in the pipeline.
    for (int c = 0; c < channels; c += kLanes) {
      of_cell = hn::MulAdd(load(in + cell + c), load(in + cell + c), of_cell);
    }
    squares = hn::Add(squares, of_cell);
  }
  const Floats gain = splat(normalising_gain(sum_lanes(squares), op.in.elements()));
  Half* const out = op.out[target];
  for (int cell = 0; cell < op.in.elements(); cell += channels) {
    for (int c = 0; c < channels; c += kLanes) {
      const Floats factor = op.factors == nullptr ? gain : hn::Mul(gain, load(op.factors + c));
      store(hn::Mul(load(in + cell + c), factor), out + cell + c);
    }
  }
}

void project_band(const Project& op, int target, int first, cpu::Scratch scratch) {
  const int cells = std::min(kBandCells, op.cells - first);
  auto* const in = scratch.take<float>(cells * op.channels);
  auto* const out = scratch.take<float>(cells * kProjectedChannels);
  convert(op.in[target] + first * op.channels, in, cells * op.channels);
  gemm({in, op.channels, 1, op.projection[target], out, cells, kProjectedChannels, op.channels});
  convert(out, op.out[target] + first * kProjectedChannels, cells * kProjectedChannels);
}

}  // namespace

void run_normalise(const NormaliseFeatures& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) { normalise(op, target); });
}

void run_project(const Project& op, cpu::Context& context) {
  context.for_each(op.batch, ceil_div(op.cells, kBandCells),
                   [&](int target, int band, cpu::Scratch scratch) {
                     project_band(op, target, band * kBandCells, scratch);
                   });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_normalise);
HWY_EXPORT(run_project);

void run(const NormaliseFeatures& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_normalise)(op, context);
}

void run(const Project& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_project)(op, context);
}

}  // namespace faf::ops
#endif
