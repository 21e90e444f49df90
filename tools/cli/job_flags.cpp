#include "tools/cli/job_flags.h"

#include "tools/cli/decimal.h"
#include "tools/io/clock_time.h"
#include "tools/io/fields.h"
#include "tools/io/wording.h"
#include "tools/track/results.h"

namespace faf::cli {
namespace {

// From M:S or H:M:S. A bare "2.0" is no time, as a script may mean frame 2 by it.
double parse_time(const std::string& flag, const std::string& text) {
  if (const std::optional<double> seconds = io::parse_clock_time(text)) return *seconds;
  throw io::bad_input("{}: {} is not a time such as 0:02.5", flag, io::excerpt(text));
}

void add_bound(CLI::App& command, const std::string& flag, std::optional<size_t>& frame,
               std::optional<double>& time, const std::string& help) {
  const auto take = [flag, &frame, &time](const std::string& text) {
    if (text.find(':') != std::string::npos) {
      time = parse_time(flag, text);
    } else if (frame = io::parse_count(text); !frame) {
      throw io::bad_input("{}: {} is not a whole number from 0, or a time such as 0:02.5", flag,
                          io::excerpt(text));
    }
  };
  command.add_option_function<std::string>(flag, take, help)->type_name("FRAME|TIME");
}

}  // namespace

void add_job_flags(CLI::App& command, track::Job& job, bool with_data_sets) {
  command
      .add_option("--format", job.format, "txt has x,y,w,h rows; the others add frame and status")
      ->check(CLI::IsMember(track::format_names(with_data_sets)));
  add_frame_flags(command, job);
}

void add_frame_flags(CLI::App& command, track::Job& job) {
  command.option_defaults()->group("Frames");
  io::FrameRange& range = job.reading.range;
  add_bound(command, "--first", range.first, range.first_time,
            "The first frame to track, counting from 0, or a time such as 0:02.5");
  add_bound(command, "--last", range.last, range.last_time, "The last frame to track, or a time");
  command.add_option("--step", range.step, "Track one frame in this many")
      ->transform(decimal(1))
      ->each([&job](const std::string&) { job.has_step = true; });
  command.add_flag("--reverse", range.reverse, "Start on the last frame, and track backwards")
      ->each([&job](const std::string&) { job.has_direction = true; });
  add_reading_flags(command, job.reading);
}

void add_reading_flags(CLI::App& command, io::Reading& reading) {
  command.add_flag_callback(
      "--no-rotate", [&reading] { reading.upright = false; },
      "Ignore the rotation that a photo or video states");
  command.add_flag("--accept-damage", reading.accept_damage,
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
