// The flags of every command that runs jobs.
#pragma once

#include <CLI/CLI.hpp>

#include "tools/jobs/jobs.h"

namespace faf::jobs {

// The command keeps pointers to the selection.
inline void add_flags(CLI::App& command, Selection& selection) {
  const char* const group = "Jobs";
  command
      .add_option_function<std::string>(
          "--shard", [&](const std::string& text) { selection.shard = Shard::parse(text); },
          "Do one of N shares of the jobs, from 0/N to (N-1)/N")
      ->type_name("I/N")
      ->group(group);
  command.add_flag("--list", selection.list, "Only list the jobs, and which are finished")
      ->group(group);
}

}  // namespace faf::jobs
