// An empty variable in a script leaves `--label=` or `--label` without a value. CLI11 would take
// the next argument for it, even another flag.
#pragma once

#include <CLI/CLI.hpp>

#include "tools/io/wording.h"

namespace faf::cli {

// Throws std::invalid_argument for such a flag.
inline void check_flag_values(const CLI::App& app, const std::vector<std::string>& arguments) {
  if (arguments.empty()) return;
  const auto commands =
      app.get_subcommands([&](const CLI::App* it) { return it->check_name(arguments[0]); });
  if (commands.empty()) return;
  const auto option_in = [&](const std::string& argument) {
    return argument.starts_with('-')
               ? commands[0]->get_option_no_throw(argument.substr(0, argument.find('=')))
               : nullptr;
  };
  for (size_t i = 1; i < arguments.size() && arguments[i] != "--"; ++i) {
    const CLI::Option* const option = option_in(arguments[i]);
    if (option == nullptr) continue;
    const size_t equals = arguments[i].find('=');
    const bool flag_follows = i + 1 < arguments.size() && option_in(arguments[i + 1]) != nullptr;
    if (equals == std::string::npos ? option->get_items_expected_max() > 0 && flag_follows
                                    : equals + 1 == arguments[i].size())
      throw io::bad_input("{} has no value", arguments[i]);
  }
}

}  // namespace faf::cli
