// A file that gets its name only when it is complete. Until then it is NAME.partial, which a failed
// run leaves behind, and an earlier NAME is untouched.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "tools/io/descriptor.h"

namespace faf::io {

class OutputFile {
 public:
  // An empty path or "-" means standard output. Nothing is created before the first write.
  explicit OutputFile(const std::filesystem::path& path);

  // Throws if this output would replace one of those files.
  void protect(std::span<const std::filesystem::path> inputs) const;

  // Before the first write: NAME.partial keeps so many of its bytes.
  void keep(size_t bytes) { written_ = static_cast<int64_t>(bytes); }
  // Unbuffered, so that a reader sees the text at once and an interrupted run keeps it. A full disk
  // leaves none of this text, rather than a part.
  void write(std::string_view text);
  // Creates the unfinished file, for another program or library to fill.
  const std::filesystem::path& start();
  void finish();
  // Where the text so far is, if a file has been started and not finished.
  std::filesystem::path unfinished() const;

  // The files that it may replace: NAME.partial, then NAME. None for a device or a pipe.
  std::vector<std::filesystem::path> files() const;

 private:
  void claim(int file) const;

  std::filesystem::path path_, writing_;
  Descriptor file_;
  int64_t written_ = 0;
};

void write_file(const std::filesystem::path& path, std::string_view text);
// With the folders above it. Its error names `output`.
void make_folder(const std::filesystem::path& folder, const std::filesystem::path& output);
// Throws for an input that is the same file or folder as `output`.
void refuse_same_file(const std::filesystem::path& output,
                      std::span<const std::filesystem::path> inputs, const std::string& cause);

}  // namespace faf::io
