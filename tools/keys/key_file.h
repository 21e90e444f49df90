// Files of key frames.
#pragma once

#include <filesystem>
#include <span>

#include "tools/io/box_table.h"
#include "tools/io/text.h"
#include "tools/keys/keys.h"

namespace faf::keys {

// A folder's frames, by which a file may name them. Empty for a video.
using Images = std::span<const std::filesystem::path>;

// Each target's rows by its number, from COCO JSON or all that io::parse_box_tables reads.
// These two throw std::invalid_argument.
std::map<int, io::BoxTable> parse_targets(std::span<const io::Line> lines, Images images = {});
Keys parse_keys(std::span<const io::Line> lines, Images images = {});
// Its errors name the file.
Keys read_keys(const std::filesystem::path& path, Images images = {});

// With the columns frame,target,x,y,w,h,label. It reads back as the same keys, but for targets that
// have none. Throws std::invalid_argument for a label that track::check_label refuses.
std::string to_csv(const Keys& keys);
// Whatever happens, the file has either its old content or all of the new.
void save_keys(const std::filesystem::path& path, const Keys& keys);

}  // namespace faf::keys
