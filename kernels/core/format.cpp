#define FMT_HEADER_ONLY
#include "kernels/core/format.h"

#include <fmt/format.h>

namespace faf {

std::string format_list(fmt::string_view pattern, fmt::format_args values) {
  return fmt::vformat(pattern, values);
}

}  // namespace faf
