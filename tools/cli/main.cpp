// The faftrack command: its subcommands, and one line for any error.
#include <csignal>
#include <iostream>

#include "tools/cli/commands.h"
#include "tools/cli/flag_values.h"
#include "tools/cli/tracker_flags.h"
#include "tools/io/fields.h"
#include "tools/io/interrupt.h"
#include "tools/io/output_file.h"
#include "tools/io/wording.h"

namespace faf::cli {
namespace {

void add_parameters_command(CLI::App& app) {
  const auto flags = std::make_shared<TrackerFlags>();
  CLI::App& command = *app.add_subcommand("parameters", "Print every parameter, for --config");
  flags->add_parameter_flags_to(command);
  command.footer("Example: faftrack parameters --preset fast > mine.ini");
  command.callback([flags] {
    std::string text;
    for (const auto& [name, value] : flags->resolve().options.parameters->values())
      text += faf::format("{} = {}\n", name, io::to_text(value));
    io::write_file("-", text);
  });
}

int run(int argc, char** argv) {
  CLI::App app("Given frames and a box on the first, gives the box on every later one.",
               "faftrack");
  app.set_version_flag("--version", kVersion);
  app.require_subcommand(0, 1);
  add_track_command(app);
  add_render_command(app);
  add_ui_command(app);
  add_batch_command(app);
  add_eval_command(app);
  add_score_command(app);
  add_trax_command(app);
  add_parameters_command(app);
  add_info_command(app);
  app.footer(R"(Examples:
  faftrack track clip.mp4 --box 120,80,64,48 --out boxes.txt --render preview.mp4
  faftrack track --help)");
  check_flag_values(app, {argv + 1, argv + argc});
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }
  if (app.get_subcommands().empty())
    throw std::invalid_argument("give a command, such as track (see --help)");
  return 0;
}

}  // namespace
}  // namespace faf::cli

int main(int argc, char** argv) {
  faf::io::catch_interrupts();
  try {
    return faf::cli::run(argc, argv);
  } catch (const std::exception& error) {
    faf::io::say("faftrack: " + faf::io::cause_of(error));
  }
  // Only a death by the signal stops a shell's loop.
  if (faf::io::interrupting_signal() != 0) std::raise(faf::io::interrupting_signal());
  return 1;
}
