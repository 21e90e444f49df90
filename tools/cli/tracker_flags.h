// The flags of every command that tracks.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tools/track/setup.h"

namespace faf::cli {

class TrackerFlags {
 public:
  // The command keeps pointers to this object.
  void add_to(CLI::App& command);
  void add_parameter_flags_to(CLI::App& command);
  // Once they are parsed. Throws for a bad value.
  track::Setup resolve() const;

 private:
  std::optional<std::string> model_;
  std::optional<std::string> preset_;
  std::optional<std::string> config_;
  std::vector<std::string> settings_;
  std::string device_ = "auto";
  int threads_ = 0;
  int64_t seed_ = 0;
  bool exact_ = false;
  std::string instructions_ = "best";
};

}  // namespace faf::cli
