// Zip archives, through minizip. Errors name the archive.
#pragma once

#include <span>

#include "tools/eval/folders.h"
#include "tools/io/image_frames.h"

namespace faf::eval {

// The images in the archive, in order, read without unpacking it.
io::ImageFiles zipped_frames(const fs::path& archive);

struct ZipMember {
  std::string name;
  fs::path file;
};
void write_zip(const fs::path& archive, std::span<const ZipMember> members);

}  // namespace faf::eval
