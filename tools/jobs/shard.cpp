#include "tools/jobs/shard.h"

#include <stdexcept>

#include "tools/io/text.h"

namespace faf::jobs {

Shard Shard::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<size_t> index = io::parse_count(text.substr(0, slash));
  const std::optional<size_t> count = io::parse_count(text.substr(slash + 1));
  if (!index || !count || index >= count) {
    throw std::invalid_argument("the shard " + io::excerpt(text) +
                                " is not I/N with I from 0 to N - 1, such as 0/8");
  }
  return {*index, *count};
}

}  // namespace faf::jobs
