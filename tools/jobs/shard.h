// One machine's share of the jobs.
#pragma once

#include <cstddef>
#include <string_view>

namespace faf::jobs {

struct Shard {
  size_t index = 0;
  size_t count = 1;

  // From "I/N", where I counts from 0. Throws std::invalid_argument.
  static Shard parse(std::string_view text);
  // The jobs are dealt out like cards, longest first.
  bool has(size_t place) const { return place % count == index; }
};

}  // namespace faf::jobs
