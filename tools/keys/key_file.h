// Files of key frames.
#pragma once

#include <filesystem>

#include "tools/keys/keys.h"

namespace faf::keys {

// A CSV, MOTChallenge rows, CVAT's XML or COCO JSON. Its errors name the file.
Keys read_keys(const std::filesystem::path& path);

// With the columns frame,target,x,y,w,h,label. It reads back as the same keys, but for targets that
// have none. Throws std::invalid_argument for a label that track::check_label refuses.
std::string to_csv(const Keys& keys);
// Whatever happens, the file has either its old content or all of the new.
void save_keys(const std::filesystem::path& path, const Keys& keys);

}  // namespace faf::keys
