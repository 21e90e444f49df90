#include "runtime/trackers/faf/faf_tracker.h"
#include "runtime/trackers/kinds.h"

namespace faf::runtime {
namespace {

constexpr Parameters kFast = {.crop_side = 160,
                              .search_factor = 3.4F,
                              .augmented_samples = 8,
                              .fused_samples = 3,
                              .first_cg_steps = 5,
                              .memory_slots = 48,
                              .learning_rate = 0.03F,
                              .store_interval = 3,
                              .update_cg_steps = 2,
                              .ascent_steps = 0,
                              .size_gain = 1.005F};

// ATOM's values, with FAF's fusion and voting.
constexpr Parameters kPaper = {.crop_side = 288,
                               .not_found_score = 0.25F,
                               .motion_lead = 0,
                               .least_side = 0,
                               .most_aspect = 1e9F,
                               .augmented_samples = 22,
                               .fused_samples = 10,
                               .first_newton_steps = 6,
                               .first_cg_steps = 10,
                               .memory_slots = 250,
                               .learning_rate = 0.01F,
                               .hard_negative_rate = 0.02F,
                               .store_interval = 1,
                               .early_frames = 0,
                               .update_cg_steps = 5,
                               .ascent_steps = 5,
                               .learned_gaussians = false,
                               .size_rate = 1,
                               .size_caution = 0,
                               .aspect_memory = 0,
                               .size_gain = 1,
                               .peak_share = 0,
                               .still_share = 0,
                               .max_sweeps = 0,
                               .score_bias = -13.43F,
                               .score_per_peak = 3,
                               .score_per_overlap = 15.83F,
                               .lost_score_bias = -2.83F};

constexpr Parameters kAtom = [] {
  Parameters atom = kPaper;
  atom.fused_samples = 0;
  atom.voting = false;
  return atom;
}();

constexpr Preset kPresets[] = {{"tuned", {}}, {"fast", kFast}, {"paper", kPaper}, {"atom", kAtom}};

std::string describe_network(const LayerLoader& loader) {
  const FafNet net(loader);
  return faf::format("{}, {}", net.backbone.description(), net.iou.description());
}

std::unique_ptr<Algorithm> make(const weights::ModelFile& model, Backend& backend,
                                const Parameters& parameters, int slots, uint64_t seed) {
  return std::make_unique<FafTracker>(FafNet(LayerLoader(model, backend)), backend, parameters,
                                      slots, seed);
}

}  // namespace

const TrackerKind kFafKind = {.name = "faf",
                              .title = "FAF",
                              .presets = kPresets,
                              .builtin_model = weights::builtin_faf_model,
                              .describe_network = describe_network,
                              .make = make};

}  // namespace faf::runtime
