// One HTML page with the scores, the plots and a row for each sequence. It loads nothing.
#pragma once

#include <string>

#include "tools/eval/scores.h"

namespace faf::eval {

std::string html_report(const Scores& scores);

}  // namespace faf::eval
