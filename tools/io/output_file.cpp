#include "tools/io/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/replace_file.h"
#include "tools/io/interrupt.h"
#include "tools/io/wording.h"

namespace faf::io {

namespace fs = std::filesystem;

constexpr const char* kStandardOutput = "standard output";
constexpr const char* kTaken = "another run is writing it";

namespace {

// A named pipe opens only once it has a reader.
Descriptor open_to_append(const fs::path& path) {
  for (constexpr int kPauseMs = 50;; poll(nullptr, 0, kPauseMs)) {
    Descriptor file(
        open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666));
    if (file.get() >= 0 || errno != ENXIO || !fs::is_fifo(path)) return file;
    throw_if_interrupted();
  }
}

}  // namespace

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

void OutputFile::claim(const Descriptor& file) const {
  lock_output(file, path_);
  // The other run may also have finished since the file was opened, and given it its name.
  struct stat opened = {};
  struct stat named = {};
  if (fstat(file.get(), &opened) != 0 || stat(writing_.c_str(), &named) != 0 ||
      opened.st_ino != named.st_ino)
    throw file_error(path_, kTaken);
  if (ftruncate(file.get(), written_) != 0) throw system_file_error(path_);
  // What was private stays so.
  if (stat(path_.c_str(), &named) == 0) fchmod(file.get(), (named.st_mode & ACCESSPERMS) | S_IWUSR);
}

const fs::path& OutputFile::start() {
  if (file_.get() >= 0) return writing_;
  make_folder(fs::absolute(path_).parent_path(), path_);
  Descriptor file = open_to_append(writing_);
  if (file.get() < 0) throw system_file_error(path_);
  if (writing_ != path_) claim(file);
  file_ = std::move(file);
  return writing_;
}

void OutputFile::write(std::string_view text) {
  start();
  if (write_fully(file_.get(), std::as_bytes(std::span(text))) != text.size()) {
    if (errno == EINTR) throw Interrupted();
    const std::string cause = std::generic_category().message(errno);
    if (writing_ != path_) std::ignore = ftruncate(file_.get(), written_);
    throw file_error(path_, cause);
  }
  written_ += std::ssize(text);
}

void OutputFile::await_reader() const {
  if (writing_ == path_ && file_.get() >= 0 && !await_room(file_.get())) throw Interrupted();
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

void lock_output(const Descriptor& opened, const fs::path& output) {
  // Some network file systems have no locks, and fail otherwise.
  if (flock(opened.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw file_error(output, kTaken);
}

void say(const std::string& line) {
  const std::string text = one_line(line) + '\n';
  write_fully(STDERR_FILENO, std::as_bytes(std::span(text)));
}

}  // namespace faf::io
