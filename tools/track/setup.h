// Which tracker a command runs.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "faf/tracker.h"

namespace faf::track {

struct Setup {
  Model model;
  Options options = {};  // With the parameters filled in.
  // What it was read from, which no output may replace.
  std::vector<std::filesystem::path> files = {};
  // A run that goes on from earlier work keeps that work's model and parameters, but for these.
  bool has_model = false;
  std::function<Parameters(Parameters)> with_choices = std::identity();
};

}  // namespace faf::track
