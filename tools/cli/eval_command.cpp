#include "tools/cli/commands.h"

namespace faf::cli {

void add_eval_command(CLI::App& /*app*/) {}

}  // namespace faf::cli
