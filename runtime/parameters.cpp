#include "faf/parameters.h"

#include <cmath>
#include <sstream>
#include <stdexcept>
#include <string>
#include <variant>

namespace faf {
namespace {

struct Field {
  std::string_view name;
  std::variant<int Parameters::*, float Parameters::*, bool Parameters::*> member;
  float low, high;
  int multiple = 1;  // For whole numbers.
};

using P = Parameters;
constexpr Field kFields[] = {
    {"crop_side", &P::crop_side, 96, 384, 32},
    {"search_factor", &P::search_factor, 2, 10},
    {"context_margin", &P::context_margin, 0, 1},
    {"hann_window", &P::hann_window, 0, 1},
    {"not_found_score", &P::not_found_score, -1, 1},
    {"distractor_ratio", &P::distractor_ratio, 0, 100},
    {"hard_negative_ratio", &P::hard_negative_ratio, 0, 100},
    {"displacement_limit", &P::displacement_limit, 0, 2},
    {"augmented_samples", &P::augmented_samples, 0, 22},
    {"fused_samples", &P::fused_samples, 0, 30},
    {"fusion_beta", &P::fusion_beta, 0.01F, 1e6F},
    {"first_newton_steps", &P::first_newton_steps, 1, 50},
    {"first_cg_steps", &P::first_cg_steps, 1, 50},
    {"memory_slots", &P::memory_slots, 32, 1000},
    {"learning_rate", &P::learning_rate, 1e-4F, 0.5F},
    {"hard_negative_rate", &P::hard_negative_rate, 1e-4F, 0.5F},
    {"first_frame_floor", &P::first_frame_floor, 0, 0.9F},
    {"store_interval", &P::store_interval, 1, 1e6F},
    {"train_interval", &P::train_interval, 1, 1e6F},
    {"update_cg_steps", &P::update_cg_steps, 1, 50},
    {"filter_regulariser", &P::filter_regulariser, 1e-6F, 100},
    {"projection_regulariser", &P::projection_regulariser, 1e-6F, 100},
    {"proposals", &P::proposals, 1, 32},
    {"ascent_steps", &P::ascent_steps, 0, 50},
    {"ascent_length", &P::ascent_length, 0, 10},
    {"voting", &P::voting, 0, 1},
    {"learned_gaussians", &P::learned_gaussians, 0, 1},
    {"size_rate", &P::size_rate, 0, 1},
    {"max_sweeps", &P::max_sweeps, 0, 64},
    {"drop_ratio", &P::drop_ratio, 0, 1},
    {"regain_score", &P::regain_score, -1, 2},
    {"vouching_overlap", &P::vouching_overlap, 0.01F, 2},
    {"recognition_score", &P::recognition_score, 0.01F, 2},
    {"lookalike_margin", &P::lookalike_margin, -1, 2},
    {"score_bias", &P::score_bias, -100, 100},
    {"score_per_peak", &P::score_per_peak, -100, 100},
    {"score_per_overlap", &P::score_per_overlap, -100, 100},
    {"lost_score_bias", &P::lost_score_bias, -100, 100},
    {"scale_crops", &P::scale_crops, 0, 1},
    {"scale_step", &P::scale_step, 1, 1.5F},
    {"scale_penalty", &P::scale_penalty, 0, 1},
    {"window_influence", &P::window_influence, 0, 1},
    {"aspect_share", &P::aspect_share, 0, 1},
    {"sharpness", &P::sharpness, 0.1F, 1e4F},
};

const Field& field_named(std::string_view name) {
  for (const Field& field : kFields) {
    if (field.name == name) return field;
  }
  throw std::invalid_argument("there is no parameter '" + std::string(name) + "'");
}

void check_value(const Field& field, double value) {
  const bool whole = !std::holds_alternative<float P::*>(field.member);
  const auto rounded = static_cast<float>(value);
  if (rounded >= field.low && rounded <= field.high &&
      (!whole || std::fmod(value, field.multiple) == 0))
    return;
  std::ostringstream message;
  message << field.name << " is " << value << ", but must be " << (whole ? "a whole number " : "")
          << "from " << field.low << " to " << field.high;
  if (field.multiple > 1) message << ", in steps of " << field.multiple;
  throw std::invalid_argument(message.str());
}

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
                              .score_bias = -11.24F,
                              .score_per_peak = 3.02F,
                              .score_per_overlap = 13.36F,
                              .lost_score_bias = -2.9F};

// ATOM's values, with FAF's fusion and voting.
constexpr Parameters kPaper = {.crop_side = 288,
                               .augmented_samples = 22,
                               .fused_samples = 10,
                               .first_newton_steps = 6,
                               .first_cg_steps = 10,
                               .memory_slots = 250,
                               .learning_rate = 0.01F,
                               .hard_negative_rate = 0.02F,
                               .store_interval = 1,
                               .update_cg_steps = 5,
                               .ascent_steps = 5,
                               .learned_gaussians = false,
                               .size_rate = 1,
                               .max_sweeps = 0};

constexpr Parameters kHistogram = {.for_histograms = true,
                                   .crop_side = 160,
                                   .search_factor = 3.8F,
                                   .not_found_score = 0.55F,
                                   .distractor_ratio = 100,
                                   .hard_negative_ratio = 100,
                                   .learning_rate = 0.002F,
                                   .store_interval = 1,
                                   .proposals = 1,
                                   .size_rate = 0.2F,
                                   .drop_ratio = 0.82F,
                                   .regain_score = 0.62F,
                                   .recognition_score = 0.7F,
                                   .lookalike_margin = 0.03F,
                                   .score_bias = -17.76F,
                                   .score_per_peak = 24.63F,
                                   .lost_score_bias = -4.73F,
                                   .window_influence = 0.07F};

// The author's values. The network reads 255 of the 256 pixels, and the template 127. The
// score is close to the network's own probability.
constexpr Parameters kDcht = {.for_histograms = true,
                              .crop_side = 256,
                              .search_factor = 256.0F / 127,
                              .context_margin = 0.5F,
                              .not_found_score = -1,
                              .distractor_ratio = 100,
                              .hard_negative_ratio = 100,
                              .learning_rate = 0.001F,
                              .store_interval = 1,
                              .proposals = 1,
                              .size_rate = 0.64F,
                              .max_sweeps = 0,
                              .score_bias = -8,
                              .score_per_peak = 16,
                              .scale_crops = true,
                              .scale_step = 1.05F,
                              .window_influence = 0.25F,
                              .sharpness = 100};

constexpr Parameters kAtom = [] {
  Parameters atom = kPaper;
  atom.fused_samples = 0;
  atom.voting = false;
  return atom;
}();

constexpr std::pair<std::string_view, Parameters> kPresets[] = {
    {"tuned", {}},   {"fast", kFast},           {"paper", kPaper},
    {"atom", kAtom}, {"histogram", kHistogram}, {"dcht", kDcht}};

}  // namespace

std::string Parameters::preset_names(std::optional<bool> for_histograms) {
  std::string names;
  for (const auto& [name, preset] : kPresets) {
    if (preset.for_histograms == for_histograms.value_or(preset.for_histograms))
      names.append(names.empty() ? "" : ", ").append(name);
  }
  return names.replace(names.rfind(','), 1, " or");
}

Parameters Parameters::preset(std::string_view name) {
  for (const auto& [known, preset] : kPresets) {
    if (known == name) return preset;
  }
  throw std::invalid_argument("there is no preset '" + std::string(name) + "'; use " +
                              preset_names());
}

void Parameters::set(std::string_view name, double value) {
  const Field& field = field_named(name);
  check_value(field, value);
  std::visit([&]<class T>(T Parameters::*member) { this->*member = static_cast<T>(value); },
             field.member);
}

float Parameters::get(std::string_view name) const {
  return std::visit([&](auto member) { return static_cast<float>(this->*member); },
                    field_named(name).member);
}

std::vector<std::pair<std::string_view, float>> Parameters::values() const {
  std::vector<std::pair<std::string_view, float>> values;
  for (const Field& field : kFields) values.emplace_back(field.name, get(field.name));
  return values;
}

void Parameters::check() const {
  for (const Field& field : kFields) {
    std::visit([&](auto member) { check_value(field, this->*member); }, field.member);
  }
}

}  // namespace faf
