#include "tools/cli/commands.h"

namespace faf::cli {

void add_trax_command(CLI::App& /*app*/) {}

}  // namespace faf::cli
