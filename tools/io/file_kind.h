// Names a file that was given in place of a table, so that a refusal can say what it is.
#pragma once

#include <string_view>

namespace faf::io {

// Such as "a MATLAB file", by its first bytes. Empty if they tell nothing.
std::string_view kind_of_file(std::string_view bytes);

}  // namespace faf::io
