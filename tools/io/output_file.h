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

  // Before the first write: NAME.partial keeps so many of its bytes.
  void keep(size_t bytes) { written_ = static_cast<int64_t>(bytes); }
  // Unbuffered, so that a reader sees the text at once and an interrupted run keeps it. A full disk
  // leaves none of this text, rather than a part.
  void write(std::string_view text);
  // Waits while a pipe's reader is behind. Throws if it has stalled after Ctrl-C, as write does.
  void await_reader() const;
  // Creates the unfinished file, for another program or library to fill.
  const std::filesystem::path& start();
  void finish();
  // Where the text so far is, if a file has been started and not finished.
  std::filesystem::path unfinished() const;

  // The files that it may replace: NAME.partial, then NAME. None for a device or a pipe.
  std::vector<std::filesystem::path> files() const;

 private:
  void claim(const Descriptor& file) const;

  std::filesystem::path path_, writing_;
  Descriptor file_;
  int64_t written_ = 0;
};

void write_file(const std::filesystem::path& path, std::string_view text);
// With the folders above it. Its error names `output`.
void make_folder(const std::filesystem::path& folder, const std::filesystem::path& output);
// Throws if another run has locked this file or folder. The lock lasts while it is open.
void lock_output(const Descriptor& opened, const std::filesystem::path& output);

// One line on standard error. After Ctrl-C, a stalled reader does not hold it up.
void say(const std::string& line);

}  // namespace faf::io
