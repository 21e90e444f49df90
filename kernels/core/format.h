// fmt's formatting, compiled once inside the library, so that programs need not link fmt.
#pragma once

// fmt 9 turns constexpr off under nvcc, and then does not compile as C++20.
#ifdef __NVCC__
#define FMT_USE_CONSTEXPR 1
#endif
#include <fmt/core.h>

#include <string>

namespace faf {

std::string format_list(fmt::string_view pattern, fmt::format_args values);

template <class... Values>
std::string format(fmt::format_string<const Values&...> pattern, const Values&... values) {
  return format_list(pattern, fmt::make_format_args(values...));
}

}  // namespace faf
