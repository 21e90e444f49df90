// The rows of faf/parameter_table.h, as data.
#pragma once

#include <variant>

#include "faf/parameters.h"

namespace faf::runtime {

struct ParameterRow {
  std::string_view tracker, name;
  std::variant<int Parameters::*, float Parameters::*, bool Parameters::*> member;
  float implied, low, high;
  int step = 1;
  bool binding = false;
};

// One tracker's table: its own rows, and those of all. No implied value is NAN here.
std::vector<ParameterRow> parameters_of(std::string_view tracker);

}  // namespace faf::runtime
