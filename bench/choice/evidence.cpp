// Tracks every STEPth frame of a sequence, and prints what each choice rested on, a line a frame:
// the box, the terms of the score, and each candidate's centre and evidence. What is missing is
// NaN.
//
// Usage: evidence MODEL SEQUENCE STEP [NAME=NUMBER...]
#include <cstring>
#include <iostream>

#include "kernels/rules/decisions.h"
#include "runtime/arguments.h"
#include "runtime/backends/backends.h"
#include "runtime/trackers/kinds.h"
#include "tools/io/box_file.h"
#include "tools/io/image.h"
#include "tools/io/sequence.h"

namespace faf::runtime {
namespace {

void print(bool known, std::initializer_list<float> values) {
  for (const float value : values) std::cout << (known ? value : NAN) << ' ';
}

void print_frame(const Algorithm& tracker, const ops::Report& report) {
  ops::TargetState state = {};
  std::memcpy(&state, tracker.save(0).data(), sizeof state);
  const ops::Box box = ops::Box::around(report.centre + ops::Vec2{0.5F, 0.5F}, report.size);
  print(true, {box.x, box.y, box.w, box.h});
  const ops::ChoiceTerms choice =
      state.found != 0 ? choice_terms(state, rules_with(tracker.parameters())) : ops::ChoiceTerms{};
  print(state.found != 0, {std::min(state.peak_score, 1.0F), state.predicted_overlap, choice.logit,
                           choice.first_likeness, choice.unconfirmed});
  for (const ops::Candidate& candidate : state.association.own.candidates) {
    const ops::Evidence& e = candidate.evidence;
    print(candidate.peak > 0 && candidate.distractor < 0,
          {candidate.centre.x, candidate.centre.y, e.peak, e.relative_peak, e.recent_likeness,
           e.first_likeness, e.nearness, e.continuity, e.steadiness, e.distractor});
  }
  std::cout << '\n';
}

void run(const std::vector<std::string>& arguments) {
  const TrackerKind* const builtin = find_kind(arguments[0]);
  const auto model = builtin ? weights::ModelFile(builtin->builtin_model())
                             : weights::ModelFile::read(arguments[0]);
  Parameters parameters = parameters_of(model);
  for (const std::string& setting : std::span(arguments).subspan(3)) {
    const size_t equals = setting.find('=');
    parameters.set(setting.substr(0, equals), std::stod(setting.substr(equals + 1)));
  }
  ops::cpu::ThreadPool pool(1);
  const auto backend = make_cpu_backend(pool, ops::cpu::ConvArithmetic::kInt8);
  const auto tracker = make_algorithm(model, *backend, parameters, 1, 0);

  const io::Sequence sequence = io::open_sequence(arguments[1]);
  const Box box = io::read_regions(sequence.truth_files.at(0)).at(0).box();
  const ops::Box start = {box.x - 0.5F, box.y - 0.5F, box.w, box.h};
  io::Image pixels;
  for (size_t frame = 0; frame < sequence.frames.size(); frame += std::stoul(arguments[2])) {
    read_image(sequence.frames[frame], pixels);
    const Image image = describe_image(pixels.view());
    if (frame == 0) {
      tracker->start(0, 0, image, start.centre(), start.size());
      continue;
    }
    tracker->step({&image, 1});
    print_frame(*tracker, tracker->reports()[0]);
  }
}

}  // namespace
}  // namespace faf::runtime

int main(int argc, char** argv) {
  try {
    if (argc < 4)
      throw std::invalid_argument("usage: evidence MODEL SEQUENCE STEP [NAME=NUMBER...]");
    faf::runtime::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
