#include "tools/cli/job_flags.h"

#include "tools/cli/decimal.h"
#include "tools/track/results.h"

namespace faf::cli {

void add_job_flags(CLI::App& command, track::Job& job) {
  command
      .add_option("--format", job.format, "txt has x,y,w,h rows; the others add frame and status")
      ->check(CLI::IsMember(track::format_names()))
      ->capture_default_str();
  command.option_defaults()->group("Frames");
  io::FrameRange& range = job.reading.range;
  command.add_option("--first", range.first, "The first frame to track, counting from 0")
      ->transform(decimal(0));
  command.add_option("--last", range.last, "The last frame to track")->transform(decimal(0));
  command.add_option("--step", range.step, "Track one frame in this many")->transform(decimal(1));
  command.add_flag("--reverse", range.reverse, "Start on the last frame, and track backwards");
  command.add_flag_callback(
      "--no-rotate", [&job] { job.reading.upright = false; },
      "Ignore the rotation that a photo or video states");
  command.add_flag("--accept-damage", job.reading.accept_damage,
                   "Go on through a video's damaged frames");
}

void add_selection_flags(CLI::App& command, jobs::Selection& selection) {
  command.option_defaults()->group("Jobs");
  command
      .add_option_function<std::string>(
          "--shard", [&](const std::string& text) { selection.shard = jobs::Shard::parse(text); },
          "Do one of N shares of the jobs, from 0/N to (N-1)/N")
      ->type_name("I/N");
  command.add_flag("--list", selection.list, "Only list the jobs, and which are finished");
}

}  // namespace faf::cli
