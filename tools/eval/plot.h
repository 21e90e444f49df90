// Line plots as SVG that stands on its own.
#pragma once

#include <string>
#include <vector>

#include "tools/eval/measures.h"

namespace faf::eval {

struct Plot {
  struct Line {
    std::string name, figure;
    size_t style;  // The same number gives the same colour and dashes in every plot.
    Curve curve;
  };

  std::string title, x_label, y_label;
  double x_end;                        // The other axis ends at 1.
  double band_low = 0, band_high = 0;  // A shaded range of x.
  std::vector<Line> lines = {};

  std::string svg() const;
};

}  // namespace faf::eval
