#include "tools/eval/zip.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <climits>
#include <map>
#include <mutex>

#include "tools/io/frame_order.h"
#include "tools/io/output_file.h"

namespace faf::eval {
namespace {

constexpr size_t kMaxFrameBytes = size_t{256} << 20U;

class ZipReader {
 public:
  explicit ZipReader(const fs::path& archive) : zip_(unzOpen64(archive.c_str()), unzClose) {
    int status = zip_ ? unzGoToFirstFile(zip_.get()) : UNZ_BADZIPFILE;
    for (; status == UNZ_OK; status = unzGoToNextFile(zip_.get())) {
      char name[PATH_MAX] = {};
      unz_file_info64 info = {};
      unz64_file_pos place = {};
      unzGetCurrentFileInfo64(zip_.get(), &info, name, sizeof(name) - 1, nullptr, 0, nullptr, 0);
      unzGetFilePos64(zip_.get(), &place);
      members_[archive.string() + '/' + name] = {place, info.uncompressed_size};
    }
    if (status != UNZ_END_OF_LIST_OF_FILE)
      throw io::file_error(archive, "it is not a whole zip archive");
  }

  std::vector<fs::path> paths() const {
    std::vector<fs::path> all;
    for (const auto& [path, member] : members_) all.emplace_back(path);
    return all;
  }

  std::string read(const fs::path& path) {
    const Member& member = members_.at(path);
    if (member.bytes > kMaxFrameBytes) throw io::file_error(path, "it is over the limit of 256 MB");
    std::string bytes(member.bytes, '\0');
    const std::lock_guard lock(mutex_);
    if (unzGoToFilePos64(zip_.get(), &member.place) != UNZ_OK ||
        unzOpenCurrentFile(zip_.get()) != UNZ_OK ||
        unzReadCurrentFile(zip_.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
        unzCloseCurrentFile(zip_.get()) != UNZ_OK)
      throw io::file_error(path, "it is damaged in the archive");
    return bytes;
  }

 private:
  struct Member {
    unz64_file_pos place;
    size_t bytes;
  };

  std::unique_ptr<void, decltype(&unzClose)> zip_;
  std::map<std::string, Member> members_;
  std::mutex mutex_;
};

bool add(zipFile zip, const fs::path& name, const std::string& bytes) {
  zip_fileinfo info = {};
  info.tmz_date.tm_mday = 1;  // A fixed date, so that the same results give the same archive.
  return zipOpenNewFileInZip(zip, name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED,
                             Z_DEFAULT_COMPRESSION) == ZIP_OK &&
         zipWriteInFileInZip(zip, bytes.data(), bytes.size()) == ZIP_OK &&
         zipCloseFileInZip(zip) == ZIP_OK;
}

}  // namespace

io::ImageFiles zipped_frames(const fs::path& archive) {
  const auto reader = std::make_shared<ZipReader>(archive);
  return {io::order_frames(reader->paths()),
          [reader](const fs::path& path) { return reader->read(path); }};
}

void write_zip(const fs::path& archive, std::span<const ZipMember> members) {
  io::OutputFile output(archive);
  const auto close = [](zipFile zip) { return zipClose(zip, nullptr); };
  std::unique_ptr<void, decltype(close)> zip(
      zipOpen64(output.start().c_str(), APPEND_STATUS_CREATE), close);
  for (const auto& [name, file] : members) {
    if (!add(zip.get(), name, io::read_file(file))) throw io::system_file_error(archive);
  }
  if (close(zip.release()) != ZIP_OK) throw io::system_file_error(archive);
  output.finish();
}

}  // namespace faf::eval
