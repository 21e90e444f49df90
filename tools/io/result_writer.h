// Writes results to standard output or a file. A file gets its name only when it is complete; until
// then the rows go to NAME.partial, which a failed run leaves behind.
#pragma once

#include <filesystem>
#include <fstream>

#include "faf/tracker.h"

namespace faf::io {

enum class ResultFormat { kText, kJsonLines };

class ResultWriter {
 public:
  // An empty path means standard output. Nothing is created before the first row.
  ResultWriter(const std::filesystem::path& path, ResultFormat format);

  // Throws if the results would replace this file.
  void protect(const std::filesystem::path& input) const;

  void write(size_t frame, const Result& result);
  void finish();
  // Where the rows so far are, if a file has been started and not finished.
  std::filesystem::path unfinished_file() const {
    return file_.is_open() && writing_ != path_ ? writing_ : "";
  }

 private:
  std::ostream& stream();

  std::filesystem::path path_;
  std::filesystem::path writing_;
  ResultFormat format_;
  std::ofstream file_;
};

}  // namespace faf::io
