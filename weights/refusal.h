// How a bad model or state is refused: with std::runtime_error, the file's name and the cause.
#pragma once

#include <stdexcept>

#include "kernels/core/format.h"

namespace faf::weights {

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<const Values&...> cause, const Values&... values) {
  throw std::runtime_error(faf::format(cause, values...));
}

// Puts the name before the cause of any refusal.
auto naming(const std::string& name, const auto& action) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    refuse("{}: {}", name, error.what());
  }
}

}  // namespace faf::weights
