// The flags that say what is tracked. The command keeps pointers to what they fill.
#pragma once

#include <CLI/CLI.hpp>

#include "tools/jobs/jobs.h"
#include "tools/track/job.h"

namespace faf::cli {

// How frames are picked and read, and the format of the results.
void add_job_flags(CLI::App& command, track::Job& job, bool with_data_sets = false);
// The first of those alone.
void add_frame_flags(CLI::App& command, track::Job& job);
// Of these, only how a frame is read.
void add_reading_flags(CLI::App& command, io::Reading& reading);
// Which of many jobs are run.
void add_selection_flags(CLI::App& command, jobs::Selection& selection);

}  // namespace faf::cli
