#include "tools/cli/keys_run.h"

#include "tools/io/output_file.h"
#include "tools/io/wording.h"
#include "tools/keys/key_file.h"

namespace faf::cli {

keys::Labelled run_with_keys(track::Job job, track::Setup setup, const std::filesystem::path& file,
                             const std::function<void(size_t)>& on_frame) {
  if (std::filesystem::is_directory(job.input)) job.listing = io::open_sequence(job.input);
  keys::Keys keys =
      keys::read_keys(file, job.listing ? keys::Images(job.listing->frames) : keys::Images());
  const std::vector<std::string> labels = track::labels_for(job.labels, keys.size());
  for (size_t place = 0; auto& [number, target] : keys) {
    if (!labels.empty()) target.label = labels[place++];
  }
  setup.files.push_back(file);
  return keys::label(job, setup, keys, {}, on_frame);
}

void print_review(const keys::Labelled& labelled) {
  for (const auto& [target, doubts] : labelled.doubts) {
    std::string line = faf::format("Worth a look, target {}: frames", target);
    for (const keys::Doubt& doubt : doubts) {
      line += faf::format(" {}", doubt.first);
      line += doubt.last == doubt.first ? "," : faf::format("-{},", doubt.last);
    }
    line.pop_back();
    io::say(line);
  }
  if (labelled.doubts.empty()) io::say("No frame is in doubt");
  const track::Summary& summary = labelled.summary;
  io::say(faf::format("{} on {}, {}: {:.1f} fps", io::counted(summary.frames, "frame"),
                      summary.device, io::counted(summary.threads, "thread"),
                      static_cast<double>(summary.frames) / summary.later_frames_seconds));
}

}  // namespace faf::cli
