#pragma once

#include <CLI/CLI.hpp>

#include "tools/io/fields.h"
#include "tools/io/wording.h"

namespace faf::cli {

// For a flag's whole number. CLI11 would read 010 as octal, and frames and runs are often named so.
inline CLI::Validator decimal(std::optional<size_t> least = {}) {
  return {[least](std::string& text) -> std::string {
            const std::optional<size_t> count = io::parse_count(text);
            if (count < least)
              return faf::format("{} is not a whole number from {}", io::excerpt(text), *least);
            if (count) text = std::to_string(*count);
            return "";
          },
          ""};
}

}  // namespace faf::cli
