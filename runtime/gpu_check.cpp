#include "runtime/gpu_check.h"

#include <cmath>

#include "kernels/cuda/failure.h"
#include "runtime/backends/backends.h"
#include "runtime/backends/gpu_cache.h"
#include "runtime/nets/backbone.h"
#include "runtime/trackers/kinds.h"

namespace faf::runtime {
namespace {

constexpr int kSide = 96;
constexpr int kFrames = 2;
// Several times what half precision causes, and a small part of what a wrong tap or channel does.
constexpr float kFeatureTolerance = 0.01F;
constexpr float kScoreTolerance = 0.02F;
constexpr float kLeastOverlap = 0.97F;

// A ringed disc that drifts over a chequered ground.
class Picture {
 public:
  static constexpr ops::Vec2 kTargetSize = {44, 44};
  static ops::Vec2 centre(int frame) {
    return ops::Vec2{47, 45} + ops::Vec2{3, 2} * static_cast<float>(frame);
  }

  explicit Picture(int frame) {
    for (int i = 0; i < kSide * kSide * 3; ++i) {
      const int x = i / 3 % kSide;
      const int y = i / 3 / kSide;
      const auto radius = static_cast<int>(
          length(ops::Vec2{static_cast<float>(x), static_cast<float>(y)} - centre(frame)));
      rgb_.push_back(radius < 22 ? 250 - (radius / 4 + i) % 3 * 90
                                 : 30 + (x / 7 + y / 11) % 2 * 15 * (1 + i % 3));
    }
  }

  Image image() const {
    return {{.pixels = rgb_.data(),
             .width = kSide,
             .height = kSide,
             .row_bytes = 3 * kSide,
             .pixel_bytes = 3,
             .colour_offsets = {0, 1, 2},
             .whole_size = {kSide, kSide}}};
  }

 private:
  std::vector<uint8_t> rgb_;
};

std::vector<ops::Half> features(const weights::ModelFile& model, Backend& backend) {
  const Picture picture(0);
  const Image image = picture.image();
  const SearchRegion whole = {0, {0, 0, kSide, kSide}};
  std::vector<ops::Frame> frame(1);
  backend.make_readable({&image, 1}, {&whole, 1}, frame);

  Plan plan;
  MapPool pool(backend);
  const Builder builder = {plan, backend, pool, {}};
  const ops::Window window = {{{0, 0}, {1, 0}, {0, 1}}};
  const Activation crop = builder.crop(
      {backend.upload(frame)}, {backend.upload(std::vector{window})}, kSide, model.pixels());
  const ops::Map map = Backbone(LayerLoader(model, backend)).append(builder, crop)[kDeep].maps.high;
  std::vector<ops::Half> values(map.elements());
  const auto normalised = builder.allocate<ops::Half>(values.size());
  plan.add("normalise", ops::NormaliseFeatures{.batch = {}, .in = map, .out = normalised});
  const Program program = backend.compile(plan);
  program();
  backend.download(values.data(), normalised[0], values.size());
  return values;
}

// Both have a root mean square of 1.
float root_mean_square_error(const std::vector<ops::Half>& a, const std::vector<ops::Half>& b) {
  float sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += std::pow(to_float(a[i]) - to_float(b[i]), 2.0F);
  return std::sqrt(sum / static_cast<float>(a.size()));
}

// The solves are short, as rounding differences grow with their length.
constexpr Parameters kShortSolves = {.crop_side = kSide,
                                     .search_factor = 2,
                                     .augmented_samples = 2,
                                     .fused_samples = 1,
                                     .first_newton_steps = 2,
                                     .first_cg_steps = 3,
                                     .memory_slots = 16,
                                     .learning_rate = 0.3F,
                                     .store_interval = 1,
                                     .train_interval = 1,
                                     .update_cg_steps = 2,
                                     .ascent_steps = 1,
                                     .size_rate = 1,
                                     .following_logit = -100,
                                     .confirmation_logit = -100,
                                     .score_bias = 0,
                                     .score_per_peak = 0,
                                     .score_per_overlap = 0,
                                     .score_per_choice = 0,
                                     .score_per_first_likeness = 0.5F};

// Every kernel of a first frame and of a later one has a say in the last report.
ops::Report track(const TrackerKind& kind, Backend& backend) {
  const weights::ModelFile model(kind.builtin_model());
  Parameters parameters = kShortSolves;
  parameters.tracker = kind.name;
  parameters.not_found_score = -1;
  const std::unique_ptr<Algorithm> made = kind.make(model, backend, parameters, 1, 0);
  Algorithm& tracker = *made;
  tracker.start(0, 0, Picture(0).image(), Picture::centre(0), Picture::kTargetSize);
  ops::Report report = {};
  for (int frame = 1; frame <= kFrames; ++frame) {
    const Picture picture(frame);
    const Image image = picture.image();
    tracker.step({&image, 1});
    report = tracker.reports()[0];
  }
  return report;
}

void check_gpu(int index, ops::cpu::ThreadPool& pool) {
  const auto demand = [&](bool holds, const std::string& finding) {
    if (holds) return;
    throw ops::cuda::Failure(
        faf::format("cuda:{} ({}) failed its check against the CPU: {}; use the CPU", index,
                    usable_gpu(index).name, finding));
  };
  const weights::ModelFile model(weights::builtin_faf_model());
  const auto cpu = make_cpu_backend(pool, ops::cpu::ConvArithmetic::kFloat);
  const std::vector<ops::Half> expected = features(model, *cpu);
  for (int tile = 0; tile < ops::cuda::kConvTiles; ++tile) {
    const float error = root_mean_square_error(
        features(model, *make_cuda_backend(index, {.tile = tile})), expected);
    demand(error < kFeatureTolerance,
           faf::format("with tile {} its features are off by {}", tile, error));
  }
  for (const TrackerKind* const kind : tracker_kinds()) {
    const ops::Report right = track(*kind, *cpu);
    const ops::Report found = track(*kind, *make_cuda_backend(index));
    const float agreement = overlap(ops::Box::around(found.centre, found.size),
                                    ops::Box::around(right.centre, right.size));
    demand(agreement > kLeastOverlap, faf::format("the boxes overlap by {}", agreement));
    demand(std::abs(found.peak_score - right.peak_score) < kScoreTolerance,
           faf::format("it scores {} for {}", found.peak_score, right.peak_score));
    // With the weights above, this shows the identity embedding alone.
    demand(std::abs(found.chance - right.chance) < kScoreTolerance,
           faf::format("its identity check gives {} for {}", found.chance, right.chance));
  }
}

}  // namespace

void check_gpu_once(int index, ops::cpu::ThreadPool& pool) {
  GpuCache cache(usable_gpu(index).identity);
  if (cache.find("checked") == 1) return;
  check_gpu(index, pool);
  cache.keep("checked", 1);
  cache.save();
}

}  // namespace faf::runtime
