#include "tools/cli/commands.h"
#include "tools/cli/decimal.h"
#include "tools/cli/job_flags.h"
#include "tools/cli/tracker_flags.h"
#include "tools/io/key_file_name.h"
#include "tools/ui/serve.h"

namespace faf::cli {

void add_ui_command(CLI::App& app) {
  struct Arguments {
    track::Job job;
    ui::Serving serving;
    TrackerFlags tracker;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("ui", "Draw, track and correct boxes in the browser");
  command.add_option("INPUT", arguments->job.input, "A video file or a folder of images")
      ->required();
  command
      .add_option("--keys", arguments->serving.key_file,
                  std::string("Where the keys are kept (default: INPUT") + io::kKeyFileEnding + ")")
      ->type_name("FILE");
  command.add_option("--port", arguments->serving.port, "On 127.0.0.1 (default: a free one)")
      ->transform(decimal(0))
      ->check(CLI::Range(0, 65535).description(""));
  command.add_flag("!--no-browser", arguments->serving.open_browser, "Only print the address");
  add_reading_flags(command, arguments->job.reading);
  arguments->tracker.add_to(command);
  command.footer("Example: faftrack ui clip.mp4");
  command.callback(
      [arguments] { ui::serve(arguments->job, arguments->tracker.resolve(), arguments->serving); });
}

}  // namespace faf::cli
