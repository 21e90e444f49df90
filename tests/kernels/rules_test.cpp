// ATOM's decisions, against values worked out by hand.
#include "tests/devices.h"

namespace faf::ops {
namespace {

constexpr TargetRules kRules = {.crop_side = 288,
                                .search_factor = 5,
                                .not_found_score = 0.25F,
                                .distractor_ratio = 0.8F,
                                .hard_negative_ratio = 0.5F,
                                .displacement_limit = 0.8F,
                                .motion_lead = 0,
                                .learning_rate = 0.01F,
                                .hard_negative_rate = 0.02F,
                                .store_interval = 1,
                                .train_interval = 10,
                                .early_frames = 0,
                                .proposals = 10,
                                .size_rate = 1,
                                .aspect_memory = 0,
                                .size_gain = 1,
                                .peak_share = 0,
                                .still_share = 0,
                                .max_sweeps = 0,
                                .cell_side = 16,
                                .focus_margin = 0.1F,
                                .weighs_second_peak = true};

struct Peaks {
  Peak first, second;
};

struct Outcome {
  TargetState state;
  Report report;
  Box proposals[10];
};

// A target at (300, 200), whose crop has two frame pixels to a crop pixel, in a 640 x 480 frame.
Outcome step(runtime::Backend& backend, const Peaks& peaks, const Box& refined = {},
             int frames_so_far = 0, const TargetRules& rules = kRules) {
  Outcome outcome = {new_target({300, 200}, {144, 92.16F}, rules), {}, {}};
  outcome.state.frame = frames_so_far;
  Outcome* const device = backend.upload(std::vector{outcome});
  const PerTarget<const Frame> frame = {
      backend.upload(std::vector{Frame{nullptr, 2, 2, 0, 0, {}, nullptr, {}, {}, {640, 480}}})};
  runtime::Plan plan;
  plan.add("", Localise{{},
                        rules,
                        {&device->state},
                        frame,
                        {{backend.upload(std::vector{peaks.first, peaks.second})}},
                        {device->proposals}});
  plan.add("", Conclude{{},
                        rules,
                        {&device->state},
                        frame,
                        {backend.upload(std::vector{refined})},
                        {&device->report}});
  backend.compile(plan)();
  backend.download(&outcome, device);
  return outcome;
}

bool near(Vec2 a, Vec2 b) { return length(a - b) < 1e-3F; }

void check_verdicts(runtime::Backend& backend) {
  struct Row {
    Peaks peaks;
    Verdict verdict;
    Vec2 centre;
    int store, train;
  };
  const Row rows[] = {
      {{{0.24F, 154, 144}, {0.1F, 9, 9}}, Verdict::kNotFound, {300, 200}, 0, 0},
      {{{NAN, 154, 144}, {0.1F, 9, 9}}, Verdict::kNotFound, {300, 200}, 0, 0},
      {{{1, 154, 144}, {0.9F, 20, 144}}, Verdict::kHardNegative, {320, 200}, 1, 1},
      {{{1, 20, 144}, {0.9F, 144, 139}}, Verdict::kHardNegative, {300, 190}, 1, 1},
      {{{1, 154, 144}, {0.9F, 60, 144}}, Verdict::kUncertain, {320, 200}, 0, 0},
      {{{1, 154, 144}, {0.6F, 60, 144}}, Verdict::kHardNegative, {320, 200}, 1, 1},
      {{{0.4F, 154, 144}, {0.24F, 60, 144}}, Verdict::kNormal, {320, 200}, 1, 0},
      {{{1, 144, 0}, {0.1F, 60, 144}}, Verdict::kNormal, {300, -0.3F * 92.16F}, 1, 0},
  };
  for (const Row& row : rows) {
    CAPTURE(&row - rows);
    const Outcome outcome = step(backend, row.peaks);
    CHECK(outcome.report.verdict == row.verdict);
    CHECK(near(outcome.report.centre, row.centre));
    CHECK(outcome.state.store == row.store);
    CHECK(outcome.state.train == row.train);
    CHECK(outcome.state.sample_label.rate ==
          (row.verdict == Verdict::kHardNegative ? 0.02F : 0.01F));
  }
  CHECK(step(backend, rows[6].peaks, {}, 9).state.train == 1);
  CHECK(step(backend, rows[0].peaks, {}, 10).state.train == 0);

  TargetRules first_peak_only = kRules;
  first_peak_only.weighs_second_peak = false;
  for (const int row : {2, 4, 5})
    CHECK(step(backend, rows[row].peaks, {}, 0, first_peak_only).report.verdict ==
          Verdict::kNormal);

  TargetRules sparing = kRules;
  sparing.store_interval = 3;
  CHECK(step(backend, rows[6].peaks, {}, 1, sparing).state.store == 0);
  CHECK(step(backend, rows[6].peaks, {}, 2, sparing).state.store == 1);
  CHECK(step(backend, rows[5].peaks, {}, 1, sparing).state.store == 1);
}

void check_boxes(runtime::Backend& backend) {
  const Peaks clear = {{1, 154, 144}, {0, 0, 0}};
  const Outcome outcome = step(backend, clear, Box::around({159.5F, 135.5F}, {80, 45}));
  CHECK(near(outcome.proposals[0].centre(), {153.5F, 143.5F}));
  CHECK(near(outcome.proposals[0].size(), {72, 46.08F}));
  for (int i = 1; i < 10; ++i) {
    CHECK(overlap(outcome.proposals[i], outcome.proposals[0]) > 0.5F);
    CHECK(outcome.proposals[i].w != outcome.proposals[i - 1].w);
    const Box& focus = outcome.state.focus;
    const Box climbed =
        Box::around(outcome.proposals[i].centre(), outcome.proposals[i].size() + Vec2{14, 9});
    CHECK(near(enclosing(focus, climbed).size(), focus.size()));
  }
  CHECK(near(outcome.report.centre, {332, 184}));
  CHECK(near(outcome.report.size, {160, 90}));
  CHECK(near(outcome.state.sample_label.centre, {10, 8.5F}));
  CHECK(outcome.state.crop_scale == doctest::Approx(5 * 120.0 / 288));
  CHECK(near(outcome.state.window.first(143.5F, 143.5F), {332, 184}));
  CHECK(near(step(backend, clear, Box::around({144, 144}, {5000, 1})).report.size, {960, 4}));
}

TEST_CASE("CPU rules") {
  cpu::ThreadPool pool(1);
  const auto backend = runtime::make_cpu_backend(pool, cpu::ConvArithmetic::kFloat);
  check_verdicts(*backend);
  check_boxes(*backend);
}

TEST_CASE("CUDA rules" * doctest::test_suite("gpu")) {
  if (skipped(!has_gpu(), "there is no GPU")) return;
  const auto backend = runtime::make_cuda_backend(0);
  check_verdicts(*backend);
  check_boxes(*backend);
}

}  // namespace
}  // namespace faf::ops
