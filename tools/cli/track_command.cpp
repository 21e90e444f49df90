#include "tools/cli/track_command.h"

#include <unistd.h>

#include <charconv>
#include <iomanip>
#include <iostream>

#include "faf/tracker.h"
#include "tools/io/box_text.h"
#include "tools/io/result_writer.h"
#include "tools/io/sequence.h"
#include "tools/io/track_frames.h"

namespace faf::cli {
namespace {

template <class Number>
bool parse_all(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

Parameters make_parameters(const TrackArguments& arguments, const Model& model) {
  Parameters parameters =
      arguments.preset ? Parameters::preset(*arguments.preset) : model.parameters();
  for (const std::string& setting : arguments.settings) {
    const size_t equals = setting.find('=');
    double value = 0;
    if (equals == std::string::npos || !parse_all(setting.substr(equals + 1), value)) {
      throw std::invalid_argument("--set " + setting + " is not NAME=NUMBER");
    }
    parameters.set(setting.substr(0, equals), value);
  }
  return parameters;
}

// A line that rewrites itself on a terminal, and is wiped when the run ends in any way.
class Progress {
 public:
  Progress(size_t frames, bool wanted)
      : frames_(frames), shown_(wanted && isatty(STDERR_FILENO) != 0) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) std::cerr << "\r\033[K";
  }

  void reach(size_t frame) const {
    if (shown_ && frame % 16 == 0)
      std::cerr << "\rframe " + std::to_string(frame + 1) + " of " + std::to_string(frames_);
  }

 private:
  size_t frames_;
  bool shown_;
};

void summarise(const Tracker& tracker, const io::Sequence& sequence, const io::Timing& timing) {
  const size_t frames = sequence.frames.size();
  std::cerr << std::fixed << std::setprecision(1) << frames << (frames == 1 ? " frame" : " frames")
            << " from " << sequence.frames[0].filename().string() << " on " << tracker.device_name()
            << ", " << tracker.threads() << (tracker.threads() == 1 ? " thread" : " threads")
            << ": first frame " << 1000 * timing.first_frame_seconds << " ms";
  if (frames > 1)
    std::cerr << ", then " << static_cast<double>(frames - 1) / timing.later_frames_seconds
              << " fps";
  std::cerr << '\n';
}

}  // namespace

void track(const TrackArguments& arguments) {
  if (arguments.instructions != "best")
    limit_cpu(arguments.instructions == "avx2" ? CpuInstructions::kAvx2
                                               : CpuInstructions::kAvx2WithVnni);
  const bool builtin = arguments.model == "faf" || arguments.model == "histogram";
  const Model model = Model::named(arguments.model);
  const Options options = {.device = Device::parse(arguments.device),
                           .threads = arguments.threads,
                           .seed = static_cast<uint64_t>(arguments.seed),
                           .exact_cpu = arguments.exact,
                           .parameters = make_parameters(arguments, model)};
  const io::Sequence sequence = io::open_sequence(
      arguments.input, arguments.box ? std::optional(io::parse_box(*arguments.box)) : std::nullopt);
  io::ResultWriter writer(arguments.out, arguments.format == "jsonl" ? io::ResultFormat::kJsonLines
                                                                     : io::ResultFormat::kText);
  for (const auto& frame : sequence.frames) writer.protect(frame);
  for (const auto& truth : sequence.truth_files) writer.protect(truth);
  if (!builtin) writer.protect(arguments.model);

  Tracker tracker(model, options);
  io::Timing timing = {};
  try {
    // Rows on the same terminal are progress enough.
    const Progress progress(sequence.frames.size(),
                            !arguments.out.empty() || isatty(STDOUT_FILENO) == 0);
    timing = io::track_frames(tracker, sequence.frames, sequence.start,
                              [&](size_t frame, const Result& result) {
                                writer.write(frame, result);
                                progress.reach(frame);
                              });
  } catch (const std::runtime_error& error) {
    if (writer.unfinished_file().empty()) throw;
    throw std::runtime_error(
        error.what() + (" (the rows so far are in " + writer.unfinished_file().string() + ")"));
  }
  writer.finish();
  summarise(tracker, sequence, timing);
}

}  // namespace faf::cli
