#include "tools/cli/commands.h"

namespace faf::cli {

void add_score_command(CLI::App& /*app*/) {}

}  // namespace faf::cli
