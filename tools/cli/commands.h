// Each adds a subcommand that runs when it has been parsed, and throws if it fails.
#pragma once

#include <CLI/CLI.hpp>

namespace faf::cli {

void add_track_command(CLI::App& app);
void add_render_command(CLI::App& app);
void add_ui_command(CLI::App& app);
void add_batch_command(CLI::App& app);
void add_eval_command(CLI::App& app);
void add_score_command(CLI::App& app);
void add_info_command(CLI::App& app);
void add_trax_command(CLI::App& app);

}  // namespace faf::cli
