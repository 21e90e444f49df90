// The faftrack command: its flags, and one line for any error.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "faf/tracker.h"
#include "tools/cli/track_command.h"

namespace {

void add_track_command(CLI::App& app, faf::cli::TrackArguments& arguments) {
  CLI::App& track = *app.add_subcommand("track", "Follow a target through a folder of images");
  track
      .add_option("INPUT", arguments.input,
                  "A folder of images, or a sequence folder with img/ and ground truth")
      ->required();
  track
      .add_option("--box", arguments.box,
                  "The target on the first frame (default: the ground truth's first row)")
      ->type_name("x,y,w,h");
  track.add_option("--out", arguments.out, "Where the results go (default: standard output)")
      ->type_name("FILE");
  track
      .add_option("--format", arguments.format, "txt has x,y,w,h rows; jsonl adds score and status")
      ->check(CLI::IsMember({"txt", "jsonl"}))
      ->capture_default_str();
  track.add_option("--device", arguments.device, "auto, cpu, cuda or cuda:N")
      ->capture_default_str();
  track.add_option("--threads", arguments.threads,
                   "Busy threads, decoding included (default: the cores, up to 8)");
  track.add_option("--seed", arguments.seed, "The same seed gives the same boxes")
      ->capture_default_str();
  track
      .add_option("--model", arguments.model,
                  "faf or histogram, which are built in, or a file from faftrack-convert")
      ->capture_default_str();
  track.add_option(
      "--preset", arguments.preset,
      "tuned, fast, paper or atom; histogram or dcht (default: the one that the model names)");
  track.add_flag("--exact", arguments.exact,
                 "On the CPU, convolve in float instead of 8-bit integers");
  track
      .add_option("--instructions", arguments.instructions,
                  "Hold an x86 CPU to fewer instructions, to time what a lesser one does")
      ->check(CLI::IsMember({"best", "avx2-vnni", "avx2"}))
      ->capture_default_str();
  track
      .add_option("--set", arguments.settings,
                  "Change a parameter, such as voting=0; may be repeated")
      ->type_name("NAME=NUMBER")
      ->allow_extra_args(false);
  track.footer("Example: faftrack track frames/ --box 120,80,64,48 --out boxes.txt");
  track.callback([&arguments] { faf::cli::track(arguments); });
}

void print_info() {
  std::cout << "faftrack " << faf::kVersion << '\n';
  for (const std::string& device : faf::describe_devices())
    std::cout << "device: " << device << '\n';
  std::cout << "model:  faf (" << faf::Model::builtin().description() << ")\n";
  std::cout << "model:  histogram (" << faf::Model::builtin_histogram().description() << ")\n";
}

int run(int argc, char** argv) {
  CLI::App app("Given frames and a box on the first, gives the box on every later one.",
               "faftrack");
  app.set_version_flag("--version", faf::kVersion);
  app.require_subcommand(0, 1);
  faf::cli::TrackArguments arguments;
  add_track_command(app, arguments);
  app.add_subcommand("info", "Show the version, devices, instruction set and model")
      ->callback(print_info);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }
  if (app.get_subcommands().empty())
    throw std::invalid_argument("give a command, track or info (see --help)");
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::string message = error.what();
    std::ranges::replace(message, '\t', ' ');
    // File names may hold line breaks and terminal codes.
    std::ranges::replace_if(
        message, [](unsigned char c) { return c < ' '; }, '?');
    std::cerr << "faftrack: " << message << '\n';
    return 1;
  }
}
