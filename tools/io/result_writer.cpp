#include "tools/io/result_writer.h"

#include <iostream>

#include "tools/io/box_text.h"
#include "tools/io/file.h"

namespace faf::io {
namespace {

namespace fs = std::filesystem;

const char* name(Status status) {
  if (status == Status::kTracked) return "tracked";
  return status == Status::kUncertain ? "uncertain" : "lost";
}

}  // namespace

ResultWriter::ResultWriter(const fs::path& path, ResultFormat format)
    : path_(path), writing_(path), format_(format) {
  if (path.empty()) return;
  if (fs::is_directory(path) || !path.has_filename())
    throw file_error(path, "the output must be a file, not a folder");
  // Devices, pipes and open descriptors such as /dev/stdout are written in place.
  if (fs::is_other(path) || path.string().starts_with("/dev/std") ||
      path.parent_path() == "/dev/fd")
    return;
  if (fs::is_symlink(path)) path_ = fs::weakly_canonical(path);
  writing_ = path_.string() + ".partial";
}

void ResultWriter::protect(const fs::path& input) const {
  std::error_code missing;
  if (fs::equivalent(path_, input, missing) || fs::equivalent(writing_, input, missing)) {
    throw file_error(input, "the output would overwrite this input");
  }
}

std::ostream& ResultWriter::stream() {
  if (path_.empty()) return std::cout;
  if (!file_.is_open()) {
    std::error_code error;
    fs::create_directories(fs::absolute(path_).parent_path(), error);
    if (error) throw file_error(path_, error.message());
    file_.open(writing_, writing_ == path_ ? std::ios::app : std::ios::trunc);
    if (!file_) throw system_file_error(path_);
  }
  return file_;
}

void ResultWriter::write(size_t frame, const Result& result) {
  std::ostream& out = stream();
  if (format_ == ResultFormat::kText) {
    out << to_text(result.box);
  } else {
    out << R"({"frame":)" << frame << R"(,"target":)" << result.target << R"(,"box":[)"
        << to_text(result.box) << R"(],"score":)" << to_text(result.score) << R"(,"status":")"
        << name(result.status) << R"("})";
  }
  // Flushed, so that a reader sees each frame at once and an interrupted run keeps its rows.
  if (!(out << '\n').flush()) throw system_file_error(path_.empty() ? "standard output" : path_);
}

void ResultWriter::finish() {
  if (writing_ == path_) return;
  file_.close();
  if (!file_) throw system_file_error(path_);
  fs::rename(writing_, path_);
}

}  // namespace faf::io
