// A name on each line: the settings of a config file, the files of a folder, a shard or a time.
#include <algorithm>

#include "faf/parameters.h"
#include "tests/fuzz/target.h"
#include "tools/io/clock_time.h"
#include "tools/io/config.h"
#include "tools/io/fields.h"
#include "tools/io/frame_order.h"
#include "tools/jobs/shard.h"

namespace faf::fuzz {
namespace {

std::vector<std::string> seeds() {
  return {"[search]\ncrop_side = 160 # smaller\nVoting: off\n; note\nsize-rate 0.5\n",
          "{\n\"proposals\": 4,\n'learning_rate': “1e-2”}\n",
          "img10.jpg\nimg2.JPG\nimg001.png\n.hidden.jpg\nnotes.txt\n",
          "t_1.25.png\nt_1.50.png\nt_10.00.png\n",
          "0.jpg\n0.25.jpg\n0.5.jpg\n",
          "a1_8.png\na1_9.png\na1_11.png\n",
          "3/8",
          "1:00:02.5"};
}

bool run_config(std::span<const io::Line> lines) {
  const auto settings = attempt([&] { return io::parse_config(lines); });
  if (!settings || settings->empty()) return false;
  Parameters parameters;
  const auto set_all = [&] {
    for (const io::Setting& setting : *settings) parameters.set(setting.name, setting.number());
    parameters.check();
    return true;
  };
  if (!attempt(set_all)) return false;
  std::string printed;
  for (const auto& [name, value] : parameters.values())
    printed += std::string(name) + " = " + io::to_text(value) + '\n';
  Parameters again;
  for (const io::Setting& setting : io::parse_config(io::split_lines(printed)))
    again.set(setting.name, setting.number());
  require(again.values() == parameters.values(), "printed parameters read back");
  return true;
}

bool run_frame_order(std::span<const io::Line> lines) {
  std::vector<std::filesystem::path> files;
  for (const io::Line& line : lines) files.emplace_back(line.text);
  const auto order = [&] {
    return attempt<std::runtime_error>([&] { return io::order_frames(files); });
  };
  const auto frames = order();
  std::ranges::reverse(files);
  require(order() == frames, "the order in which a folder lists its files does not matter");
  if (!frames) return false;
  require(io::order_frames(*frames) == *frames, "ordered frames stay as they are");
  const std::optional<size_t> hole = io::first_hole(*frames);
  require(!hole || (*hole > 0 && *hole < frames->size()), "a hole lies between two frames");
  return !frames->empty();
}

bool run_shard(const std::string& text) {
  const auto shard = attempt([&] { return jobs::Shard::parse(text); });
  if (shard) require(shard->has(shard->index), "a shard has the job at its own place");
  return shard.has_value();
}

bool run_time(const std::string& text) {
  const std::optional<double> seconds = io::parse_clock_time(text);
  require(!seconds || *seconds >= 0, "a time is not negative");
  return seconds.has_value();
}

bool run(const std::string& input) {
  const auto lines = attempt([&] { return io::split_lines(input); });
  if (!lines) return false;
  const bool config = run_config(*lines);
  return run_frame_order(*lines) || run_shard(input) || run_time(input) || config;
}

const bool kAdded = add_target("names", {seeds, run});

}  // namespace
}  // namespace faf::fuzz
