// The files of tools/ui/page, built into the program.
#pragma once

#include <string_view>

#include "tools/ui/http.h"

namespace faf::ui {

std::optional<http::Response> page_file(std::string_view name);

}  // namespace faf::ui
