// The flags by which `eval` and `score` choose from a data set.
#pragma once

#include <CLI/CLI.hpp>
#include <iostream>

#include "tools/eval/dataset.h"
#include "tools/io/wording.h"

namespace faf::cli {

// The command keeps pointers to the choice.
inline void add_dataset_flags(CLI::App& command, eval::Choice& choice) {
  command.option_defaults()->group("Data set");
  command
      .add_option_function<std::string>(
          "--benchmark",
          [&](const std::string& flag) { choice.benchmark = eval::benchmarks_by_flag().at(flag); },
          "Whose rules apply (default: as the layout shows)")
      ->transform(CLI::IsMember(eval::benchmarks_by_flag(), CLI::ignore_case));
  command.add_option("--subset", choice.subset,
                     "Such as test or val, LaSOT's all, UAV20L, NfS's 240, or VOT's year");
  command.add_option("--sequences", choice.names, "Only these, parted by commas; may be repeated")
      ->type_name("NAMES")
      ->allow_extra_args(false);
}

// What was recognised, on standard error.
inline void announce(const eval::Dataset& dataset) {
  std::cerr << io::one_line(dataset.description()) << '\n';
  for (const std::string& note : dataset.notes) std::cerr << "  " << io::one_line(note) << '\n';
}

}  // namespace faf::cli
