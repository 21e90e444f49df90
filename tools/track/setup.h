// Which tracker a command runs.
#pragma once

#include <filesystem>
#include <vector>

#include "faf/tracker.h"

namespace faf::track {

struct Setup {
  Model model;
  Options options = {};            // With the parameters filled in.
  bool default_parameters = true;  // The user chose none.
  std::vector<std::filesystem::path> files =
      {};  // What it was read from, which no output may replace.
};

}  // namespace faf::track
