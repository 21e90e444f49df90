#include "tools/cli/commands.h"
#include "tools/cli/tracker_flags.h"
#include "tools/trax/session.h"

namespace faf::cli {

void add_trax_command(CLI::App& app) {
  const auto flags = std::make_shared<TrackerFlags>();
  CLI::App& command = *app.add_subcommand("trax", "Serve the VOT toolkit, or another TraX client");
  flags->add_to(command);
  command.footer(R"(Example, in a VOT workspace's trackers.ini:
  [faftrack]
  protocol = trax
  command = faftrack trax --preset fast)");
  command.callback([flags] { trax::serve(flags->resolve()); });
}

}  // namespace faf::cli
