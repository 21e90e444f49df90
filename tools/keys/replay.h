// Draws a file of results on their input, without tracking.
#pragma once

#include "tools/track/job.h"

namespace faf::keys {

// The job gives the input, how it is read, and the preview. `on_frame` gets how many frames there
// are, or 0.
void render(const track::Job& job, const std::filesystem::path& results,
            const std::function<void(size_t)>& on_frame);

}  // namespace faf::keys
