// What `faftrack track --keys` adds to the command.
#pragma once

#include "tools/keys/labelling.h"

namespace faf::cli {

keys::Labelled run_with_keys(track::Job job, track::Setup setup, const std::filesystem::path& file,
                             const std::function<void(size_t)>& on_frame);

// The stretches worth a look, and then the speed.
void print_review(const keys::Labelled& labelled);

}  // namespace faf::cli
