#include "tools/io/video_source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tools/io/descriptor.h"
#include "tools/io/file.h"
#include "tools/io/interrupt.h"
#include "tools/io/plugin.h"

namespace faf::io {
namespace {

using Kind = video::Source::Kind;

constexpr unsigned kVideo4LinuxMajor = 81;

size_t checked(ssize_t count) {
  if (count < 0) throw std::system_error(errno, std::generic_category());
  return count;
}

class FileBytes final : public video::Bytes {
 public:
  explicit FileBytes(Descriptor file) : file_(std::move(file)) {}

  size_t read(int64_t offset, std::span<std::byte> into) override {
    return checked(pread(file_.get(), into.data(), into.size(), offset));
  }
  int64_t size() override {
    struct stat status = {};
    fstat(file_.get(), &status);
    return status.st_size;
  }

 private:
  Descriptor file_;
};

// Some formats go back after reading their header, which may come last, as in a phone's MP4.
class PipeBytes final : public video::Bytes {
 public:
  PipeBytes(Descriptor pipe, std::function<bool()> cancelled)
      : pipe_(std::move(pipe)), cancelled_(std::move(cancelled)) {}

  size_t read(int64_t offset, std::span<std::byte> into) override {
    if (offset < std::ssize(head_))
      return head_.copy(reinterpret_cast<char*>(into.data()), into.size(), offset);
    if (offset < kept_)
      return checked(pread(rest_.get(), into.data(), into.size(), offset - std::ssize(head_)));
    if (offset < received_)
      throw std::runtime_error("it cannot be read in order; give it as a file");
    skip_to(offset);
    return received_ == offset ? receive(into) : 0;
  }
  int64_t size() override {
    skip_to(INT64_MAX);
    return received_;
  }
  void stop_keeping() override { keeping_ = false; }
  bool can_read(int64_t offset) const override { return offset < kept_ || offset >= received_; }

 private:
  static constexpr size_t kMostInMemory = 8 << 20;

  void skip_to(int64_t offset) {
    std::array<std::byte, 65536> passed;
    while (received_ < offset &&
           receive(std::span(passed).first(std::min(std::ssize(passed), offset - received_))) > 0) {
    }
  }

  size_t receive(std::span<std::byte> into) {
    ssize_t count = -1;
    while (count < 0) {
      if (cancelled_()) throw Interrupted();
      if (pollfd pipe = {pipe_.get(), POLLIN, 0}; poll(&pipe, 1, 50) <= 0) continue;
      count = ::read(pipe_.get(), into.data(), into.size());
      if (errno != EINTR && errno != EAGAIN) checked(count);
    }
    received_ += count;
    if (keeping_) keep(into.first(count));
    return count;
  }

  void keep(std::span<const std::byte> bytes) {
    kept_ = received_;
    if (head_.size() < kMostInMemory) {
      head_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      return;
    }
    if (rest_.get() < 0) rest_ = scratch_file();
    if (write_fully(rest_.get(), bytes) != bytes.size())
      throw system_file_error("the copy of a piped video, in $TMPDIR or /var/tmp");
  }

  Descriptor pipe_;
  std::function<bool()> cancelled_;
  std::string head_;
  Descriptor rest_;
  int64_t received_ = 0, kept_ = 0;
  bool keeping_ = true;
};

}  // namespace

bool is_address(const std::string& input) {
  const size_t end = input.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  return end != 0 && end != std::string::npos && input.compare(end, 3, "://") == 0 &&
         !input.starts_with("file:");
}

std::string video_name(const std::string& input) {
  if (input == "-") return "standard input";
  if (!is_address(input)) return input;
  std::string name = input;
  const size_t start = name.find("://") + 3;
  if (const size_t at = name.rfind('@'); at != std::string::npos) name.erase(start, at + 1 - start);
  return name.substr(0, name.find('?'));
}

Kind kind_of(const std::string& input) {
  if (is_address(input)) return Kind::kAddress;
  struct stat status = {};
  const int result = input == "-" ? fstat(STDIN_FILENO, &status) : stat(input.c_str(), &status);
  if (result < 0 && errno == ENOENT) throw std::runtime_error("no such file or folder");
  checked(result);
  if (S_ISCHR(status.st_mode) && major(status.st_rdev) == kVideo4LinuxMajor) return Kind::kCamera;
  return S_ISREG(status.st_mode) ? Kind::kFile : Kind::kPipe;
}

video::Source source_for(const std::string& input, std::function<bool()> cancelled) {
  video::Source source = {.kind = kind_of(input), .name = input, .cancelled = std::move(cancelled)};
  if (source.kind == Kind::kAddress || source.kind == Kind::kCamera) return source;
  // No absolute path is taken for a protocol.
  source.name = std::filesystem::absolute(input);
  // A named pipe would wait here for its writer.
  Descriptor file(input == "-" || input == "/dev/stdin"
                      ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                      : open(input.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  checked(file.get());
  if (isatty(file.get()) != 0) throw std::runtime_error("it is a terminal, not a video");
  if (source.kind == Kind::kFile) {
    source.bytes = std::make_shared<FileBytes>(std::move(file));
  } else {
    source.bytes = std::make_shared<PipeBytes>(std::move(file), source.cancelled);
  }
  return source;
}

const video::Library& video_library() {
  static const auto& library = *static_cast<const video::Library*>(
      load_plugin("video", "the FFmpeg, TIFF and WebP libraries that faftrack was built with"));
  if (library.version == kVersion) return library;
  throw std::runtime_error(
      faf::format("libfaftrack-video.so is of version {}, not {}", library.version, kVersion));
}

}  // namespace faf::io
