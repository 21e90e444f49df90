#include "tools/io/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/replace_file.h"
#include "tools/io/file.h"

namespace faf::io {

namespace fs = std::filesystem;

constexpr const char* kStandardOutput = "standard output";

OutputFile::OutputFile(const fs::path& path) : path_(path), writing_(path) {
  if (path.empty() || path == "-") {
    path_ = writing_ = kStandardOutput;
    file_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    if (file_.get() < 0) throw system_file_error(path_);
    return;
  }
  if (fs::is_directory(path) || !path.has_filename())
    throw file_error(path, "the output must be a file, not a folder");
  // Devices, pipes and open descriptors such as /dev/stdout are written in place.
  if (fs::is_other(path) || path.string().starts_with("/dev/std") ||
      path.parent_path() == "/dev/fd")
    return;
  if (fs::is_symlink(path)) path_ = fs::weakly_canonical(path);
  writing_ = path_.string() + ".partial";
}

std::vector<fs::path> OutputFile::files() const {
  if (writing_ == path_) return {};
  return {writing_, path_};
}

void OutputFile::protect(std::span<const fs::path> inputs) const {
  for (const fs::path& file : files())
    refuse_same_file(file, inputs, "the output would overwrite this input");
}

void OutputFile::claim(int file) const {
  // Two runs would mix their rows. Some network file systems have no locks, and fail otherwise.
  const bool locked_out = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // The other run may also have finished since the file was opened, and given it its name.
  struct stat opened = {};
  struct stat named = {};
  if (locked_out || fstat(file, &opened) != 0 || stat(writing_.c_str(), &named) != 0 ||
      opened.st_ino != named.st_ino)
    throw file_error(path_, "another run is writing it");
  if (ftruncate(file, written_) != 0) throw system_file_error(path_);
  // What was private stays so.
  if (stat(path_.c_str(), &named) == 0) fchmod(file, (named.st_mode & ACCESSPERMS) | S_IWUSR);
}

const fs::path& OutputFile::start() {
  if (file_.get() >= 0) return writing_;
  make_folder(fs::absolute(path_).parent_path(), path_);
  Descriptor file(open(writing_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (file.get() < 0) throw system_file_error(path_);
  if (writing_ != path_) claim(file.get());
  file_ = std::move(file);
  return writing_;
}

void OutputFile::write(std::string_view text) {
  start();
  if (write_fully(file_.get(), std::as_bytes(std::span(text))) != text.size()) {
    const std::string cause = std::generic_category().message(errno);
    if (writing_ != path_) std::ignore = ftruncate(file_.get(), written_);
    throw file_error(path_, cause);
  }
  written_ += std::ssize(text);
}

void OutputFile::finish() {
  if (writing_ == path_) return;
  start();
  naming(path_, [&] { runtime::publish_draft(file_.get(), writing_, path_); });
  file_ = Descriptor();
}

fs::path OutputFile::unfinished() const {
  return file_.get() >= 0 && writing_ != path_ ? writing_ : "";
}

void write_file(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.finish();
}

void make_folder(const fs::path& folder, const fs::path& output) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw file_error(output, error.message());
}

void refuse_same_file(const fs::path& output, std::span<const fs::path> inputs,
                      const std::string& cause) {
  struct stat own = {};
  if (stat(output.c_str(), &own) != 0) return;
  for (struct stat other = {}; const fs::path& input : inputs) {
    if (stat(input.c_str(), &other) == 0 && other.st_dev == own.st_dev &&
        other.st_ino == own.st_ino)
      throw file_error(input, cause);
  }
}

}  // namespace faf::io
