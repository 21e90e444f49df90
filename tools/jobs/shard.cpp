#include "tools/jobs/shard.h"

#include "tools/io/fields.h"
#include "tools/io/wording.h"

namespace faf::jobs {

Shard Shard::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<size_t> index = io::parse_count(text.substr(0, slash));
  const std::optional<size_t> count = io::parse_count(text.substr(slash + 1));
  if (!index || !count || index >= count)
    throw io::bad_input("the shard {} is not I/N with I from 0 to N - 1, such as 0/8",
                        io::excerpt(text));
  return {*index, *count};
}

}  // namespace faf::jobs
