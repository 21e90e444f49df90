// A box file that starts a target. Its errors name the file.
#pragma once

#include "tools/io/box_table.h"
#include "tools/io/file.h"

namespace faf::track {

io::FileError needs_box(const std::filesystem::path& file, const std::string& cause);

// `frames` is the input's length. To start_box it may be 0, for one that is not known yet.
class TruthFile {
 public:
  // The images are those of a folder, which its rows may name.
  TruthFile(std::filesystem::path path, std::span<const std::filesystem::path> images);

  Box start_box(size_t frame, size_t frames) const;
  bool has_row_for_each(size_t frames) const;
  // Throws if the rows may be out of step with the frames.
  void check_length(size_t frames) const;

 private:
  std::filesystem::path path_;
  io::BoxTable table_;
};

}  // namespace faf::track
