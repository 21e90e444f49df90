#include "tools/cli/commands.h"
#include "tools/cli/dataset_flags.h"
#include "tools/eval/report.h"
#include "tools/eval/summary.h"
#include "tools/io/output_file.h"

namespace faf::cli {
namespace {

struct Arguments {
  std::string truth;
  std::vector<std::string> results;
  eval::Choice choice;
  bool json = false, overlaps = false, common = false, drop_absent = false;
  std::string html;
};

// No input is a page: not the truth or the results, nor the flags, lists and frames beside them.
void check_is_page(const std::filesystem::path& path) {
  if (is_regular_file(path) && !io::lower_case(canonical(path).extension()).starts_with(".htm"))
    throw io::file_error(path, "the report would overwrite a file that is not a page");
}

void run(const Arguments& arguments) {
  check_is_page(arguments.html);
  eval::Dataset dataset = eval::open_dataset(arguments.truth, arguments.choice);
  std::vector<eval::Results> all;
  all.reserve(arguments.results.size());
  for (const std::string& path : arguments.results)
    all.push_back(eval::find_results(path, dataset));
  eval::name_apart(all);
  if (arguments.common) eval::keep_common_sequences(dataset, all);
  const eval::Scores scores = eval::score(dataset, all, arguments.drop_absent);
  if (!arguments.html.empty()) io::write_file(arguments.html, eval::html_report(scores));
  announce(dataset);
  io::write_file("-", arguments.json ? eval::summary_json(scores, arguments.overlaps)
                                     : eval::summary_table(scores));
}

}  // namespace

void add_score_command(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("score", "Score any trackers' results against the truth");
  command.add_option("TRUTH", arguments->truth, "A data set, a folder of truth files, or one file")
      ->required();
  command.add_option("RESULTS", arguments->results, "A folder for each tracker")->required();
  command.add_flag("--json", arguments->json, "Print an array, with an object for each tracker");
  command.add_flag("--overlaps", arguments->overlaps, "Add every frame's overlap to the JSON")
      ->needs("--json");
  command.add_option("--html", arguments->html, "Write a report with plots")->type_name("FILE");
  command.add_flag("--common", arguments->common,
                   "Score only the sequences that every tracker has results for");
  command.add_flag("--drop-absent", arguments->drop_absent,
                   "Leave out the frames without a target, as got10k does on UAV123");
  add_dataset_flags(command, arguments->choice);
  command.footer("Example: faftrack score OTB100/ results/OTB others/ATOM --html report.html");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace faf::cli
