#include "tools/cli/commands.h"
#include "tools/cli/job_flags.h"
#include "tools/io/progress.h"
#include "tools/keys/replay.h"

namespace faf::cli {

void add_render_command(CLI::App& app) {
  struct Arguments {
    track::Job job;
    std::filesystem::path results;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command =
      *app.add_subcommand("render", "Draw results on their input, without tracking");
  command
      .add_option("INPUT", arguments->job.input,
                  "A video, a folder of images, or - for standard input")
      ->required();
  command
      .add_option("RESULTS", arguments->results, "A file that track wrote, or any box or key file")
      ->type_name("FILE")
      ->required();
  command.add_option("--render", arguments->job.render, "A video file or a folder")
      ->type_name("PATH")
      ->required();
  add_frame_flags(command, arguments->job);
  command.footer("Example: faftrack render clip.mp4 boxes.csv --render preview.mp4");
  command.callback([arguments] {
    std::optional<io::Progress> progress;
    keys::render(arguments->job, arguments->results, [&](size_t frames) {
      if (!progress) progress.emplace(frames, "frames");
      progress->advance();
    });
  });
}

}  // namespace faf::cli
