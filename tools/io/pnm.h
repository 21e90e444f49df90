// PBM, PGM and PPM, plain or binary. stb_image reads only some, and ignores their white level.
#pragma once

#include <string_view>

#include "tools/io/image.h"

namespace faf::io {

bool is_pnm(std::string_view bytes);
// Throws std::runtime_error.
void decode_pnm(std::string_view bytes, Image& image);

}  // namespace faf::io
