// A parser with its invariants. libFuzzer and the seeded property test run the same entries.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace faf::fuzz {

struct Target {
  std::vector<std::string> (*seeds)();  // Inputs that the parser accepts.
  // Whether it accepted the input. Any exception is a finding.
  bool (*run)(const std::string& input);
  int rounds = 20000;  // Of the property test.
};

inline std::map<std::string, Target>& targets() {
  static std::map<std::string, Target> all;
  return all;
}

inline bool add_target(const std::string& name, const Target& target) {
  return targets().emplace(name, target).second;
}

// Not a std::exception, so that it is never taken for a refusal.
struct Broken {
  std::string invariant;
};

inline void require(bool holds, const char* invariant) {
  if (!holds) throw Broken{invariant};
}

// Empty if the parser refuses its input in the documented way: this error, with a cause.
template <class Error = std::invalid_argument>
auto attempt(const auto& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error& error) {
    require(*error.what() != '\0', "a refusal names its cause");
    return std::nullopt;
  }
}

}  // namespace faf::fuzz
