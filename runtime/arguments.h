// Checks what a caller passes in. Each throws std::invalid_argument with the cause.
#pragma once

#include "faf/tracker.h"
#include "runtime/plan/backend.h"

namespace faf::runtime {

template <class... Values>
[[noreturn]] void reject(fmt::format_string<const Values&...> cause, const Values&... values) {
  throw std::invalid_argument(faf::format(cause, values...));
}

void check_range(const char* what, int value, int low, int high);
Image describe_image(const ImageView& image);
void check_box(const Box& box, const ImageView& image);

}  // namespace faf::runtime
