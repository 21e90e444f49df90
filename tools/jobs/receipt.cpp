#include "tools/jobs/receipt.h"

#include <sys/stat.h>

#include <sstream>

#include "tools/io/box_text.h"
#include "tools/io/file.h"
#include "tools/io/output_file.h"

namespace faf::jobs {
namespace {

namespace fs = std::filesystem;

fs::path receipt_of(const fs::path& output) {
  return output.parent_path() / ".receipts" / output.filename() += ".from";
}

// Leaves a folder's listing in the job.
std::string receipt_text(track::Job& job) {
  if (fs::is_directory(job.input)) job.listing = io::open_sequence(job.input);
  std::ostringstream text;  // Receipts have names as a stream quotes them.
  for (const Box& box : job.boxes) text << "box " << io::to_text(box) << '\n';
  for (const std::string& label : job.labels) text << "label " << label << '\n';
  for (const fs::path& file :
       job.listing ? job.listing->frames : std::vector<fs::path>{job.input}) {
    struct stat status = {};
    if (stat(file.c_str(), &status) != 0) throw io::system_file_error(file);
    text << file.filename()
         << faf::format(" {} {} {}\n", status.st_size, status.st_mtim.tv_sec,
                        status.st_mtim.tv_nsec);
  }
  return text.str();
}

}  // namespace

std::vector<fs::path> outputs_of(const track::Job& job) {
  if (job.render.empty()) return {job.out};
  return {job.out, job.render};
}

bool is_finished(track::Job job) {
  try {
    const std::vector<fs::path> outputs = outputs_of(job);
    if (!std::ranges::all_of(outputs, [](const fs::path& it) { return exists(it); })) return false;
    const std::string text = receipt_text(job);
    return std::ranges::all_of(
        outputs, [&](const fs::path& it) { return io::read_file(receipt_of(it)) == text; });
  } catch (const std::exception&) {
    return false;  // Running the job reports why.
  }
}

void track_with_receipts(track::Job job, const track::Setup& setup) {
  const std::string text = receipt_text(job);
  for (const fs::path& output : outputs_of(job)) {
    if (fs::exists(output) && !fs::exists(receipt_of(output)))
      throw io::file_error(output, "it would be overwritten, and no batch wrote it");
    io::write_file(receipt_of(output), "");
  }
  track::run(job, setup);
  for (const fs::path& output : outputs_of(job)) io::write_file(receipt_of(output), text);
}

}  // namespace faf::jobs
