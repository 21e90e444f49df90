// `faftrack track`
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace faf::cli {

struct TrackArguments {
  std::string input;
  std::optional<std::string> box;
  std::string out;
  std::string format = "txt";
  std::string device = "auto";
  int threads = 0;
  int64_t seed = 0;
  std::string model = "faf";
  std::optional<std::string> preset;
  std::string instructions = "best";
  bool exact = false;
  std::vector<std::string> settings;
};

void track(const TrackArguments& arguments);

}  // namespace faf::cli
