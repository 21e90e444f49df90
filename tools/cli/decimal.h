#pragma once

#include <CLI/CLI.hpp>

#include "tools/io/text.h"

namespace faf::cli {

// For a flag's whole number. CLI11 would read 010 as octal, and frames and runs are often named so.
inline CLI::Validator decimal(std::optional<size_t> least = {}) {
  return {[least](std::string& text) -> std::string {
            const std::optional<size_t> count = io::parse_count(text);
            if (count < least)
              return io::excerpt(text) + " is not a whole number from " + std::to_string(*least);
            if (count) text = std::to_string(*count);
            return "";
          },
          ""};
}

}  // namespace faf::cli
