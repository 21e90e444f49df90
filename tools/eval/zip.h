// Zip archives, through minizip. Errors name the archive.
#pragma once

#include <span>

#include "tools/eval/folders.h"
#include "tools/io/image_frames.h"

namespace faf::eval {

// The images in the archive, in order, read without unpacking it.
io::ImageFiles zipped_frames(const fs::path& archive);

// The files get their paths below `root` as their names.
void write_zip(const fs::path& archive, const fs::path& root, std::span<const fs::path> files);

}  // namespace faf::eval
