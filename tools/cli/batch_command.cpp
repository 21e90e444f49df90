#include "tools/cli/commands.h"

namespace faf::cli {

void add_batch_command(CLI::App& /*app*/) {}

}  // namespace faf::cli
