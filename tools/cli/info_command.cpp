#include "tools/cli/commands.h"
#include "tools/io/file.h"
#include "tools/io/output_file.h"
#include "tools/io/sequence.h"
#include "tools/io/video_file.h"
#include "tools/io/video_source.h"
#include "tools/io/wording.h"

namespace faf::cli {
namespace {

struct Arguments {
  std::optional<std::string> input;
  io::Reading reading;
};

std::string about_the_program() {
  std::string text = faf::format("faftrack {}\n", kVersion);
  for (const std::string& device : describe_devices()) text += faf::format("device: {}\n", device);
  return text + faf::format("model:  faf ({})\nmodel:  histogram ({})\n",
                            Model::builtin().description(),
                            Model::builtin_histogram().description());
}

std::string lines_for(const io::VideoFacts& facts, std::optional<size_t> frames) {
  std::string size = faf::format("{} x {}", facts.width, facts.height);
  if (facts.pixel_aspect != 1) size += faf::format(", pixel aspect {:.4g}", facts.pixel_aspect);
  std::string length = frames ? io::counted(*frames, "frame") : "";
  if (facts.seconds) length += faf::format("{}{:.3f} s", frames ? ", " : "", *facts.seconds);
  return faf::format(
      "size:     {}\nrate:     {}\nlength:   {}\nrotation: {} degrees clockwise{}\n", size,
      facts.frames_per_second > 0 ? faf::format("{:.5g} fps", facts.frames_per_second) : "unknown",
      length.empty() ? "unknown" : length, facts.clockwise_degrees,
      facts.mirrored ? ", then mirrored" : "");
}

std::string about_the_folder(const std::string& folder) {
  const io::Sequence sequence = io::open_sequence(folder);
  if (sequence.frames.empty()) throw io::file_error(folder, "it holds no images");
  io::Image image;
  io::read_image(sequence.frames[0], image);
  return faf::format("size:     {} x {}\nlength:   {}\n", image.width, image.height,
                     io::counted(sequence.frames.size(), "frame"));
}

std::string about(const std::string& input, const io::Reading& reading) {
  if (std::error_code address; std::filesystem::is_directory(input, address))
    return about_the_folder(input);
  const auto kind = io::naming(io::video_name(input), [&] { return io::kind_of(input); });
  if (kind != video::Source::Kind::kFile)
    return lines_for(io::glance_at_video(input, reading), std::nullopt);
  const io::VideoFile file(input, reading, usable_cores());
  return lines_for(file.facts(), file.frames());
}

}  // namespace

void add_info_command(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand(
      "info", "Show an input's size, rate, length and rotation, or else the devices and models");
  command.add_option("INPUT", arguments->input, "As for track");
  command.add_flag("--accept-damage", arguments->reading.accept_damage,
                   "Count the frames that a damaged video still gives");
  command.footer("Example: faftrack info clip.mp4");
  command.callback([arguments] {
    io::write_file(
        "-", arguments->input ? about(*arguments->input, arguments->reading) : about_the_program());
  });
}

}  // namespace faf::cli
