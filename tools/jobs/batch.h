// The videos of a list as jobs.
#pragma once

#include <filesystem>

#include "tools/jobs/jobs.h"
#include "tools/track/job.h"

namespace faf::jobs {

struct Batch {
  std::filesystem::path list;
  std::filesystem::path folder;
  track::Job common;  // The format, and how frames are read.
  bool render = false;
};

void run(const Batch& batch, track::Setup setup, const Selection& selection);

}  // namespace faf::jobs
