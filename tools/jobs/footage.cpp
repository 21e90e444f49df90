#include "tools/jobs/footage.h"

#include <sys/stat.h>

#include <numeric>
#include <sstream>

#include "tools/io/digest.h"
#include "tools/io/file.h"
#include "tools/io/interrupt.h"
#include "tools/track/outputs.h"

namespace faf::jobs {
namespace {

namespace fs = std::filesystem;

struct stat status_of(const fs::path& file) {
  struct stat status = {};
  if (stat(file.c_str(), &status) != 0) throw io::system_file_error(file);
  return status;
}

std::string size_and_date(const struct stat& status) {
  return faf::format(" {} {} {}\n", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

uint32_t add_dates(uint32_t sum, const fs::path& file) {
  const struct stat status = status_of(file);
  // Copying and unpacking can set the date of the content, but not that of the last change.
  return io::checksum(faf::format("{} {} {}{}", file.filename().string(), status.st_ctim.tv_sec,
                                  status.st_ctim.tv_nsec, size_and_date(status)),
                      sum);
}

uint32_t add_content(uint32_t sum, const fs::path& file) {
  io::throw_if_interrupted();
  const struct stat status = status_of(file);
  const auto bytes = static_cast<uintmax_t>(status.st_size);
  // A pipe can be read only once, and a digest may miss a small change in a long file.
  if (!S_ISREG(status.st_mode) || bytes > io::kMaxDigestedBytes)
    sum = io::checksum(size_and_date(status), sum);
  return S_ISREG(status.st_mode) ? io::digest_of(file, bytes, sum) : sum;
}

uint32_t sum_over(const std::vector<fs::path>& files, uint32_t (*add)(uint32_t, const fs::path&)) {
  return std::accumulate(files.begin(), files.end(), uint32_t{0}, add);
}

}  // namespace

std::string Footage::place() const { return track::place_of(input_); }

uint32_t Footage::dates() {
  const std::scoped_lock lock(mutex_);
  if (!dates_) dates_ = sum_over(list_(), add_dates);
  return *dates_;
}

uint32_t Footage::content() {
  dates();  // First, so that a change in between shows in the next run's.
  const std::scoped_lock lock(mutex_);
  if (!content_) content_ = sum_over(list_(), add_content);
  return *content_;
}

std::string Footage::listing() const {
  std::ostringstream text;  // It quotes the names.
  for (const fs::path& file : list_()) text << file.filename() << size_and_date(status_of(file));
  return text.str();
}

}  // namespace faf::jobs
