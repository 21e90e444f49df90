// `faftrack ui`: a page for making and correcting keys.
#pragma once

#include "tools/track/job.h"

namespace faf::ui {

struct Serving {
  std::filesystem::path key_file = {};  // Beside the input if empty.
  int port = 0;                         // A free one if 0.
  bool open_browser = true;
};

// Prints the page's address, and serves the job's input until Ctrl-C.
void serve(const track::Job& job, const track::Setup& setup, const Serving& serving);

}  // namespace faf::ui
