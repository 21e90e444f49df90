#include "tools/cli/job_flags.h"

#include "tools/cli/decimal.h"
#include "tools/track/results.h"

namespace faf::cli {

void add_job_flags(CLI::App& command, track::Job& job) {
  const char* const group = "Frames";
  io::FrameRange& range = job.reading.range;
  command
      .add_option("--format", job.format, "txt has x,y,w,h rows; the others add frame and status")
      ->check(CLI::IsMember(track::format_names()))
      ->capture_default_str();
  command.add_option("--first", range.first, "The first frame to track, counting from 0")
      ->transform(decimal(0))
      ->group(group);
  command.add_option("--last", range.last, "The last frame to track")
      ->transform(decimal(0))
      ->group(group);
  command.add_option("--step", range.step, "Track one frame in this many")
      ->transform(decimal(1))
      ->group(group);
  command.add_flag("--reverse", range.reverse, "Start on the last frame, and track backwards")
      ->group(group);
  command
      .add_flag_callback(
          "--no-rotate", [&job] { job.reading.upright = false; },
          "Ignore the rotation that a photo or video states")
      ->group(group);
  command
      .add_flag("--accept-damage", job.reading.accept_damage,
                "Go on through a video's damaged frames")
      ->group(group);
}

void add_selection_flags(CLI::App& command, jobs::Selection& selection) {
  const char* const group = "Jobs";
  command
      .add_option_function<std::string>(
          "--shard", [&](const std::string& text) { selection.shard = jobs::Shard::parse(text); },
          "Do one of N shares of the jobs, from 0/N to (N-1)/N")
      ->type_name("I/N")
      ->group(group);
  command.add_flag("--list", selection.list, "Only list the jobs, and which are finished")
      ->group(group);
}

}  // namespace faf::cli
