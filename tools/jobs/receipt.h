// What a batch's output was made from, kept in a hidden file beside it: the job's targets, and the
// size and date of its video or frames.
#pragma once

#include "tools/track/job.h"

namespace faf::jobs {

std::vector<std::filesystem::path> outputs_of(const track::Job& job);

// Its outputs are there, and were made from what it would read now.
bool is_finished(track::Job job);

// Throws if an output has the name of a file that no batch wrote.
void track_with_receipts(track::Job job, const track::Setup& setup);

}  // namespace faf::jobs
