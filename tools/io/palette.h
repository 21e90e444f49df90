// stb_image gives a pixel whose index is past the palette whatever its stack held. Viewers show
// black.
#pragma once

#include <optional>
#include <string>

namespace faf::io {

// A copy of a PNG or BMP file with black up to 256 colours, if its palette is shorter.
std::optional<std::string> with_whole_palette(std::string_view file);

}  // namespace faf::io
