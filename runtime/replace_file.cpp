#include "runtime/replace_file.h"

#include <unistd.h>

#include <cstdio>
#include <memory>
#include <random>

namespace faf::runtime {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void demand(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

}  // namespace

void replace_file(const fs::path& path, std::span<const std::byte> bytes, IfExists if_exists) {
  // A link is written through, and a device or a pipe is never replaced.
  const fs::path real = fs::weakly_canonical(fs::absolute(path));
  const fs::file_status old = fs::status(real);
  if (exists(old) && !is_regular_file(old)) throw std::runtime_error("it is not a regular file");

  const fs::path draft =
      real.parent_path() / (".faftrack-" + std::to_string(std::random_device()()) + ".partial");
  const File file(std::fopen(draft.c_str(), "wxe"), std::fclose);
  demand(file != nullptr);
  try {
    if (exists(old)) fs::permissions(draft, old.permissions());
    demand(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
           std::fflush(file.get()) == 0);
    publish_draft(fileno(file.get()), draft, real, if_exists);
  } catch (...) {
    std::remove(draft.c_str());
    throw;
  }
}

void publish_draft(int descriptor, const fs::path& draft, const fs::path& path,
                   IfExists if_exists) {
  demand(fsync(descriptor) == 0);
  // A link never replaces a file, even on NFS. Some file systems have no links.
  const bool is_named =
      if_exists == IfExists::kKeep && (link(draft.c_str(), path.c_str()) == 0 || exists(path));
  demand((is_named ? unlink(draft.c_str()) : std::rename(draft.c_str(), path.c_str())) == 0);
  // The new name is on the disk once its folder is. Some file systems cannot sync one.
  const File folder(std::fopen(fs::absolute(path).parent_path().c_str(), "re"), std::fclose);
  if (folder) fsync(fileno(folder.get()));
}

}  // namespace faf::runtime
