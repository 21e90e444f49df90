#include "tools/ui/exporter.h"

#include <thread>

#include "tools/io/interrupt.h"
#include "tools/io/wording.h"
#include "tools/keys/labelling.h"
#include "tools/track/results.h"

namespace faf::ui {
namespace {

namespace fs = std::filesystem;

// An earlier export may have been edited since, so none is replaced.
fs::path free_name(const fs::path& folder, const track::Format& format) {
  for (int number = 1;; ++number) {
    fs::path path = folder / faf::format("{}-{}{}", format.name, number, format.extension);
    if (!exists(path) && !fs::exists(path.string() + ".partial")) return path;
  }
}

}  // namespace

Exporter::Exporter(const track::Job& job, const track::Setup& setup, const Tracking& tracking,
                   fs::path folder)
    : job_(job), setup_(setup), tracking_(tracking), folder_(std::move(folder)) {}

void Exporter::start(const std::string& format, const keys::Keys& keys, size_t frames) {
  track::Job job = job_;
  job.format = format;
  job.out = free_name(folder_, track::format_named(format));
  const std::scoped_lock lock(mutex_);
  if (latest_.stage == "waiting" || latest_.stage == "writing")
    throw io::bad_input("{} is still being written", latest_.path.string());
  latest_ = {"waiting", job.out};
  ++version_;
  worker_ = std::async(std::launch::async, [=, this] {
    try {
      write(job, keys, frames);
      report({"written", job.out, 1});
    } catch (const std::exception& error) {
      report({"failed", job.out, 0, error.what()});
    }
  });
}

Export Exporter::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

void Exporter::write(const track::Job& job, const keys::Keys& keys, size_t frames) {
  std::optional<std::map<keys::Stretch, keys::Filled>> known;
  while (!(known = tracking_.settled())) {
    if (stopping_) throw io::Interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  double written = 0;
  keys::label(job, setup_, keys, *known, [&](size_t /*frames*/) {
    if (stopping_) throw io::Interrupted();
    report({"writing", job.out, ++written / static_cast<double>(frames)});
  });
}

void Exporter::report(const Export& state) {
  const std::scoped_lock lock(mutex_);
  latest_ = state;
  ++version_;
}

}  // namespace faf::ui
