#include "tools/jobs/receipt.h"

#include <sys/stat.h>

#include <sstream>

#include "tools/io/box_text.h"
#include "tools/io/file.h"
#include "tools/io/output_file.h"
#include "tools/io/sequence.h"

namespace faf::jobs {

namespace fs = std::filesystem;

std::string origin_of(const track::Job& job) {
  std::ostringstream text;
  for (const Box& box : job.boxes) text << "box " << io::to_text(box) << '\n';
  for (const std::string& label : job.labels) text << "label " << label << '\n';
  const std::vector<fs::path> files = fs::is_directory(job.input)
                                          ? io::open_sequence(job.input).frames
                                          : std::vector<fs::path>{job.input};
  for (const fs::path& file : files) {
    struct stat status = {};
    if (stat(file.c_str(), &status) != 0) throw io::system_file_error(file);
    text << file.filename() << ' ' << status.st_size << ' ' << status.st_mtim.tv_sec << ' '
         << status.st_mtim.tv_nsec << '\n';
  }
  return text.str();
}

Receipt::Receipt(fs::path output)
    : output_(std::move(output)),
      file_(output_.parent_path() / ".receipts" / output_.filename() += ".from") {}

bool Receipt::shows(const std::string& origin) const {
  return fs::exists(output_) && fs::exists(file_) && io::read_file(file_) == origin;
}

void Receipt::open() const {
  if (fs::exists(output_) && !fs::exists(file_))
    throw io::file_error(output_, "it would be overwritten, and no batch wrote it");
  io::write_file(file_, "");
}

void Receipt::close(const std::string& origin) const { io::write_file(file_, origin); }

}  // namespace faf::jobs
