#include <unistd.h>

#include "tools/cli/commands.h"
#include "tools/cli/job_flags.h"
#include "tools/cli/keys_run.h"
#include "tools/cli/tracker_flags.h"
#include "tools/io/box_text.h"
#include "tools/io/output_file.h"
#include "tools/io/progress.h"
#include "tools/io/wording.h"

namespace faf::cli {
namespace {

struct Arguments {
  track::Job job;
  std::vector<std::string> boxes;
  std::optional<std::filesystem::path> keys;
  TrackerFlags tracker;
};

void print(const track::Summary& summary) {
  if (!summary.change.empty()) io::say("Unlike in the state: " + summary.change);
  if (summary.dropped) io::say("Dropped " + io::counted(*summary.dropped, "frame") + " to keep up");
  if (const std::string doubts = summary.doubts.text(); !doubts.empty())
    io::say("A target was " + doubts);
  std::string line = faf::format(
      "{} on {}, {}: first frame {:.1f} ms", io::counted(summary.frames, "frame"), summary.device,
      io::counted(summary.threads, "thread"), 1000 * summary.first_frame_seconds);
  const double fps = static_cast<double>(summary.frames - 1) / summary.later_frames_seconds;
  if (summary.frames > 1) line += faf::format(", then {:.1f} fps", fps);
  io::say(line);
}

void run(Arguments& arguments) {
  for (const std::string& box : arguments.boxes) arguments.job.boxes.push_back(io::parse_box(box));
  // Rows on the same terminal are progress enough.
  const bool wanted = !arguments.job.out.empty() || isatty(STDOUT_FILENO) == 0;
  std::optional<io::Progress> progress;
  const auto on_frame = [&](size_t frames) {
    if (!progress) progress.emplace(frames, "frames", wanted);
    progress->advance();
  };
  const track::Setup setup = arguments.tracker.resolve();
  if (arguments.keys) {
    const keys::Labelled labelled = run_with_keys(arguments.job, setup, *arguments.keys, on_frame);
    progress.reset();
    print_review(labelled);
  } else {
    const track::Summary summary = track::run(arguments.job, setup, on_frame);
    progress.reset();
    print(summary);
  }
}

}  // namespace

void add_track_command(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  track::Job& job = arguments->job;
  CLI::App& command = *app.add_subcommand("track", "Follow targets through a video or a folder");
  command
      .add_option("INPUT", job.input,
                  "A video, a folder of images, a stream's address, or - for standard input")
      ->required();
  CLI::Option* const box =
      command.add_option("--box", arguments->boxes, "A target on the first frame; may be repeated")
          ->type_name("x,y,w,h")
          ->allow_extra_args(false);
  CLI::Option* const truth =
      command
          .add_option("--truth", job.truth_files,
                      "A box file to start a target from (default: the folder's ground truth)")
          ->type_name("FILE")
          ->allow_extra_args(false)
          ->excludes(box);
  command.add_option("--resume", job.resume, "Go on with the targets in a saved state")
      ->type_name("FILE")
      ->excludes(box, truth);
  command.add_option("--label", job.labels, "A name for all targets, or repeated for each")
      ->allow_extra_args(false);
  command
      .add_option("--out", job.out,
                  "The results; .csv, .jsonl or .xml sets the format (default: standard output)")
      ->type_name("FILE");
  command.add_option("--render", job.render, "Draw the results into a video file or a folder")
      ->type_name("PATH");
  command.add_option("--save-state", job.save_state, "Save the targets at the end, or on Ctrl-C")
      ->type_name("FILE");
  add_job_flags(command, job, true);
  command.add_flag("--live", job.reading.live,
                   "Always take a stream's newest frame, and connect again after a loss");
  command
      .add_option("--keys", arguments->keys,
                  "Boxes on any frames, to fill in between: CSV, MOT, CVAT XML or COCO JSON")
      ->type_name("FILE")
      ->group(box->get_group())
      ->excludes("--box", "--truth", "--resume", "--save-state", "--reverse", "--live");
  arguments->tracker.add_to(command);
  command.footer(R"(Examples:
  faftrack track clip.mp4 --box 120,80,64,48 --out boxes.txt --render preview.mp4
  faftrack track frames/ --box 120,80,64,48 --box 300,90,40,40 --format csv
  faftrack track clip.mp4 --keys keys.csv --format yolo --out data/)");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace faf::cli
