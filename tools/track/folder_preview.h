// A preview as a folder of JPEG files. It replaces only the previews of the frames that it draws.
#pragma once

#include "tools/track/preview.h"

namespace faf::track {

// A folder, or a new name without an extension.
bool names_preview_folder(const std::filesystem::path& path);
std::unique_ptr<Preview> make_folder_preview(const std::filesystem::path& folder);

// Where the pictures are until the run completes.
std::filesystem::path unfinished_previews(const std::filesystem::path& folder);
bool is_preview_picture(const std::filesystem::path& path);

}  // namespace faf::track
