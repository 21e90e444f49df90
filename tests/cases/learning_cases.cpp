#include <algorithm>
#include <cmath>

#include "runtime/trackers/faf/learning.h"
#include "tests/cases/cases.h"

namespace faf::cases {
namespace {

using runtime::kFilterSize;

struct Memory {
  // Slots from `filled` on are empty, and hold NaN to show that nothing reads them.
  Memory(Rig& rig, ops::SampleShape shape, int slots, int filled)
      : samples(rig.array(
            Array::kHalf, slots * shape.elements(),
            [&](int, int i) { return i < filled * shape.elements() ? rig.draw(-1, 1) : NAN; })),
        labels(rig.array(Array::kFloat, slots * shape.cells(),
                         [&](int, int) { return std::pow(rig.draw(0, 1), 8); })),
        weights(
            rig.array(Array::kFloat, slots,
                      [&](int, int i) { return i < filled ? rig.draw(0.2, 1.8) / filled : 0; })),
        device{shape, slots, samples.as<ops::Half>(), labels.as<float>(), weights.as<float>()} {}

  reference::Problem problem(int target, const Parameters& parameters) const {
    reference::Problem result = {{},
                                 {},
                                 weights.start[target],
                                 parameters.filter_regulariser,
                                 parameters.projection_regulariser};
    const ops::SampleShape shape = device.shape;
    for (int slot = 0; slot < device.slots; ++slot) {
      const double* const sample = &samples.start[target][slot * shape.elements()];
      const double* const label = &labels.start[target][slot * shape.cells()];
      result.samples.push_back(
          {shape.side, shape.side, shape.channels, {sample, sample + shape.elements()}});
      result.labels.emplace_back(label, label + shape.cells());
    }
    return result;
  }

  Array samples, labels, weights;
  ops::SampleMemory device;
};

struct SolveShape {
  ops::SampleShape sample;
  int slots, filled;
  int newton_steps, cg_steps;
};

// The filter product and the CG step have no meaning apart, so whole solves are compared.
void build_solve(Rig& rig, const SolveShape& shape) {
  const bool joint = shape.sample.channels > ops::kProjectedChannels;
  const Memory memory(rig, shape.sample, shape.slots, shape.filled);
  const Array unknowns = rig.array(
      Array::kFloat, kFilterSize + (joint ? runtime::projection_size(shape.sample.channels) : 0),
      [&](int, int i) { return i < kFilterSize ? rig.draw(-0.004, 0.004) : rig.draw(-0.1, 0.1); });
  const Parameters parameters = {.first_newton_steps = shape.newton_steps,
                                 .first_cg_steps = shape.cg_steps,
                                 .update_cg_steps = shape.cg_steps};
  (joint ? runtime::append_joint_learning : runtime::append_filter_update)(
      rig.builder(), memory.device, unknowns.as<float>(), parameters);
  rig.flops = 4.0 * shape.newton_steps * (shape.cg_steps + 1) * shape.filled *
              shape.sample.cells() * shape.sample.filter_elements();
  rig.expect("unknowns", unknowns, 3e-4, [=](int target) {
    return gauss_newton(memory.problem(target, parameters), unknowns.start[target],
                        shape.newton_steps, shape.cg_steps);
  });
}

// With H the identity, one step lands on the minimum of |x|^2 / 2 + gradient . x, regularised.
void build_cg_step(Rig& rig) {
  constexpr float kRegulariser = 0.25F;
  const Array unknowns = rig.array(Array::kFloat, kFilterSize, rig.uniform(-1, 1));
  const Array gradient = rig.array(Array::kFloat, kFilterSize, rig.uniform(-1, 1));
  const auto vector = [&] { return rig.builder().allocate<float>(kFilterSize); };
  ops::CgStep op = {rig.batch,
                    ops::CgStep::kStart,
                    {{kFilterSize, kRegulariser}, {}},
                    false,
                    unknowns.as<float>(),
                    gradient.as<float>(),
                    vector(),
                    vector(),
                    vector(),
                    vector()};
  rig.plan.add("start", op);
  op.phase = ops::CgStep::kFinish;
  op.product = op.direction;
  rig.plan.add("finish", op);
  rig.bytes = 4.0 * 9 * kFilterSize;
  rig.expect("unknowns", unknowns, kFloatTolerance, [=](int t) {
    Values x = unknowns.start[t];
    for (size_t i = 0; i < x.size(); ++i)
      x[i] -= (gradient.start[t][i] + kRegulariser * x[i]) / (1 + kRegulariser);
    return x;
  });
}

struct StoreShape {
  int side, slots, filled, first_frame_slots, newest;
  float floor;
};

void build_store(Rig& rig, const StoreShape& shape) {
  constexpr float kSigma = 0.9F;
  const ops::SampleShape sample_shape = {shape.side, ops::kProjectedChannels};
  const Memory memory(rig, sample_shape, shape.slots, shape.filled);
  const Array sample = rig.array(Array::kHalf, sample_shape.elements(), rig.uniform(-1, 1));
  const Array sample_label = rig.array(Array::kFloat, 3, [&](int, int i) {
    return i < 2 ? rig.draw(0, shape.side) : rig.draw(0.01, 0.02);
  });
  const Array newest = rig.array(Array::kInt, 1, [&](int, int) { return shape.newest; });
  rig.plan.add("store", ops::StoreSample{rig.batch, memory.device, sample.as<ops::Half>(),
                                         sample_label.as<ops::SampleLabel>(), newest.as<int>(),
                                         kSigma, shape.first_frame_slots, shape.floor});
  rig.bytes = 4.0 * sample.count + 8.0 * shape.slots + 4.0 * sample_shape.cells();

  const auto stored = [=](int t) {
    Values weights = memory.weights.start[t];
    const int slot = reference::store_weight(weights, shape.newest, sample_label.start[t][2],
                                             shape.first_frame_slots, shape.floor);
    return std::pair{slot, weights};
  };
  rig.expect("slot", newest, 0, [=](int t) { return Values{1.0 * stored(t).first}; });
  rig.expect("weights", memory.weights, kFloatTolerance, [=](int t) { return stored(t).second; });
  rig.expect("samples", memory.samples, 0, [=](int t) {
    Values all = memory.samples.start[t];
    std::ranges::copy(sample.start[t], &all[stored(t).first * sample.count]);
    return all;
  });
  rig.expect("labels", memory.labels, kFloatTolerance, [=](int t) {
    Values all = memory.labels.start[t];
    double* label = &all[stored(t).first * sample_shape.cells()];
    for (int y = 0; y < shape.side; ++y) {
      for (int x = 0; x < shape.side; ++x) {
        *label++ = std::exp(
            -0.5 * std::pow(std::hypot(x - sample_label.start[t][0], y - sample_label.start[t][1]) /
                                kSigma,
                            2));
      }
    }
    return all;
  });
}

Case solve(const std::string& name, const SolveShape& shape, bool timed = false) {
  return {name, [shape](Rig& rig) { build_solve(rig, shape); }, timed};
}

Case store(const std::string& name, const StoreShape& shape, bool timed = false) {
  return {name, [shape](Rig& rig) { build_store(rig, shape); }, timed};
}

}  // namespace

Cases learning_cases() {
  return {store("classifier/sample memory",
                {kCells, kUsual.memory_slots, kUsual.memory_slots, 25, 47, 0.25F}, true),
          {"classifier/conjugate-gradient vectors", build_cg_step, true},
          solve("classifier/Gauss-Newton update",
                {{kCells, 64}, kUsual.memory_slots, kUsual.memory_slots, 1, kUsual.update_cg_steps},
                true),
          solve("classifier/Gauss-Newton first frame, 25 samples, 1 CG",
                {{kCells, 256}, 25, 25, 1, 1}, true),
          store("first sample stored", {4, 300, 40, 40, -1, 0.25F}),
          store("sample stored above the floor", {4, 64, 50, 40, 49, 0.25F}),
          store("sample stored without a floor", {4, 64, 64, 0, 5, 0}),
          solve("update with empty slots", {{7, 64}, 45, 23, 1, 5}),
          solve("update with several slots in a block", {{4, 64}, 150, 150, 1, 2}),
          {.name = "update of more targets than a card takes at once",
           .build =
               [](Rig& rig) {
                 build_solve(rig, {{3, 64}, 16, 2, 1, 1});
               },
           .untimed_targets = 35},
          solve("update of ATOM's samples", {{18, 64}, 2, 2, 1, 2}),
          solve("update of the largest sample", {{24, 64}, 2, 2, 1, 2}),
          solve("joint learning", {{6, 256}, 5, 5, 2, 4}),
          solve("joint learning on 128 channels", {{4, 128}, 3, 3, 1, 2})};
}

}  // namespace faf::cases
