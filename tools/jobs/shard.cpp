#include "tools/jobs/shard.h"

#include <charconv>
#include <stdexcept>

#include "tools/io/text.h"

namespace faf::jobs {
namespace {

bool read_whole_number(std::string_view text, size_t& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

}  // namespace

Shard Shard::parse(std::string_view text) {
  const size_t slash = text.find('/');
  Shard shard;
  if (slash == std::string::npos || !read_whole_number(text.substr(0, slash), shard.index) ||
      !read_whole_number(text.substr(slash + 1), shard.count) || shard.index >= shard.count) {
    throw std::invalid_argument("the shard " + io::excerpt(text) +
                                " is not I/N with I from 0 to N - 1, such as 0/8");
  }
  return shard;
}

}  // namespace faf::jobs
