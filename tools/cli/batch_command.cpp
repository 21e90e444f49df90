#include "tools/cli/commands.h"
#include "tools/cli/job_flags.h"
#include "tools/cli/tracker_flags.h"
#include "tools/jobs/batch.h"

namespace faf::cli {
namespace {

struct Arguments {
  jobs::Batch batch;
  jobs::Selection selection;
  TrackerFlags tracker;
};

}  // namespace

void add_batch_command(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  jobs::Batch& batch = arguments->batch;
  CLI::App& command = *app.add_subcommand("batch", "Track a list of videos, on all cores or GPUs");
  command.add_option("LIST", batch.list, "A CSV file with rows of video,x,y,w,h and perhaps label")
      ->required();
  command.add_option("--out", batch.folder, "The results folder; finished videos are not redone")
      ->type_name("DIR")
      ->required();
  command.add_flag("--render", batch.render, "Also draw the results into VIDEO.preview.mp4");
  add_job_flags(command, batch.common);
  add_selection_flags(command, arguments->selection);
  arguments->tracker.add_to(command);
  command.footer(R"(Examples:
  faftrack batch videos.csv --out results --format csv --render
  faftrack batch videos.csv --out results --shard $SLURM_ARRAY_TASK_ID/8)");
  command.callback([arguments] {
    jobs::run(arguments->batch, arguments->tracker.resolve(), arguments->selection);
  });
}

}  // namespace faf::cli
