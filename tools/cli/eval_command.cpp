#include "tools/cli/commands.h"
#include "tools/cli/dataset_flags.h"
#include "tools/cli/decimal.h"
#include "tools/cli/job_flags.h"
#include "tools/cli/tracker_flags.h"
#include "tools/eval/evaluate.h"
#include "tools/eval/report.h"
#include "tools/eval/summary.h"
#include "tools/io/output_file.h"
#include "tools/io/wording.h"

namespace faf::cli {
namespace {

struct Arguments {
  std::string dataset, out;
  eval::Choice choice;
  eval::Experiment experiment;
  bool json = false, describe = false;
  jobs::Selection selection;
  TrackerFlags tracker;
};

void say(const char* what, const std::filesystem::path& path) {
  io::say(faf::format("{}: {}", what, path.string()));
}

void report(const eval::Dataset& dataset, const eval::Evaluation& evaluation, bool json) {
  const auto is_labelled = [](const eval::Sequence& it) {
    return read_truth(it).regions.size() > 1;
  };
  if (std::ranges::none_of(dataset.sequences, is_labelled)) {
    std::cerr << "No scores, as the truth has only the first frames\n";
    if (json) io::write_file("-", "[]\n");
    return;
  }
  eval::Results results = eval::find_results(evaluation.folder(), dataset);
  results.name = "faftrack";
  const eval::Scores scores = eval::score(dataset, {&results, 1});
  const std::string summary = eval::summary_json(scores);
  say("Report", evaluation.write_scores(summary, eval::html_report(scores)));
  io::write_file("-", json ? summary : eval::summary_table(scores));
}

void run(const Arguments& arguments) {
  const track::Setup setup = arguments.tracker.resolve();
  const eval::Dataset dataset = eval::open_dataset(arguments.dataset, arguments.choice);
  if (dataset.sequences[0].images.empty())
    throw io::file_error(arguments.dataset, "it holds no sequences with frames and ground truth");
  const eval::Evaluation evaluation(dataset, arguments.out, arguments.experiment);
  if (!arguments.selection.list) announce(dataset);
  if (arguments.describe) return evaluation.describe(arguments.out);
  evaluation.run(setup, arguments.selection);
  if (!arguments.selection.is_whole_run()) return;
  say("Results", evaluation.folder());
  if (const auto archive = arguments.choice.names.empty() ? evaluation.pack() : std::nullopt)
    say("In the server's form", *archive);
  report(dataset, evaluation, arguments.json);
}

void add_starts_flags(CLI::App& command, eval::Starts& starts) {
  command.option_defaults()->group("Many starts");
  CLI::Option* const every =
      command
          .add_option("--starts", starts.every,
                      "Begin a trial on every Nth frame, toward the sequence's farther end")
          ->type_name("N")
          ->transform(decimal(1));
  command.add_option("--span", starts.span, "The most frames of the sequence that a trial covers")
      ->transform(decimal(2))
      ->capture_default_str()
      ->needs(every);
  command.add_option("--step", starts.step, "Track one frame in this many of those")
      ->transform(decimal(1))
      ->needs(every);
}

}  // namespace

void add_eval_command(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("eval", "Track a benchmark's sequences, and score them");
  command
      .add_option("DATASET", arguments->dataset, "A benchmark as it was downloaded, or sequences")
      ->required();
  command
      .add_option("--out", arguments->out,
                  "Where the results go (default: results/BENCHMARK[-starts])")
      ->type_name("DIR");
  command
      .add_option("--runs", arguments->experiment.runs, "How many seeds, counting up from --seed")
      ->transform(decimal())
      ->check(CLI::Range(1, 999))
      ->capture_default_str();
  command
      .add_option("--toolkit", arguments->experiment.toolkit,
                  "Whose file names to write, where they differ")
      ->check(CLI::IsMember({"pysot", "pytracking", "got10k"}))
      ->capture_default_str();
  command.add_flag("--json", arguments->json, "Print the scores as `score --json` does");
  command.add_flag("--describe", arguments->describe,
                   "Only print each sequence's frames and truth, as a line of JSON");
  add_starts_flags(command, arguments->experiment.starts);
  add_dataset_flags(command, arguments->choice);
  add_selection_flags(command, arguments->selection);
  arguments->tracker.add_to(command);
  command.footer(R"(Examples:
  faftrack eval OTB100/ --runs 3
  faftrack eval OTB100/ --starts 75
  faftrack eval GOT-10k/ --subset test --out got10k)");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace faf::cli
