#include "tools/jobs/stamp.h"

#include <cmath>

#include "runtime/parameter_rows.h"
#include "runtime/replace_file.h"
#include "tools/io/fields.h"
#include "tools/io/output_file.h"
#include "tools/io/wording.h"

namespace faf::jobs {
namespace {

namespace fs = std::filesystem;
constexpr const char* kStampName = "faftrack-settings.ini";

// Quoted, so that it comes back from the file as it is.
std::string stored(const std::string& value) { return '"' + io::one_line(value) + '"'; }

Settings read_settings(const fs::path& file) {
  constexpr std::string_view kEquals = " = ";
  Settings settings;
  for (const io::Line& line : io::read_lines(file)) {
    const size_t equals = line.text.find(kEquals);
    if (equals != std::string::npos)
      settings[line.text.substr(0, equals)] = line.text.substr(equals + kEquals.size());
  }
  return settings;
}

// An earlier release's folder lacks the parameters that were added since.
void add_implied(Settings& earlier, const Settings& now) {
  for (const std::string& tracker : Model::builtin_names()) {
    for (const runtime::ParameterRow& row : runtime::parameters_of(tracker)) {
      const auto own = now.find(faf::format("parameter {}", row.name));
      if (own == now.end()) continue;
      earlier.try_emplace(own->first,
                          stored(std::isnan(row.implied) ? own->second : io::to_text(row.implied)));
    }
  }
}

}  // namespace

Settings settings_of(const track::Setup& setup) {
  Settings settings = {{"version", kVersion},
                       {"model", setup.model.fingerprint()},
                       {"seed", std::to_string(setup.options.seed)}};
  for (const auto& [name, value] : setup.options.parameters->values())
    settings["parameter " + std::string(name)] = io::to_text(value);
  return settings;
}

std::string arithmetic_of(const Options& options) {
  if (options.device.kind == Device::Kind::kCuda) return "half on a GPU";
  return cpu_uses_int8() && !options.exact_cpu ? "int8 on a CPU" : "float on a CPU";
}

bool is_stamped(const fs::path& folder) { return fs::exists(folder / kStampName); }

void check_stamp(const fs::path& folder, const Settings& settings) {
  if (!is_stamped(folder)) return;
  Settings earlier = read_settings(folder / kStampName);
  add_implied(earlier, settings);
  for (const auto& [name, value] : settings) {
    const std::string& other = earlier.try_emplace(name, "not set").first->second;
    if (other == stored(value)) continue;
    throw io::file_error(
        folder, "its results are of other settings: {} was {} and is now {}; choose another folder",
        name, other, stored(value));
  }
}

void stamp(const fs::path& folder, const Settings& settings) {
  if (!is_stamped(folder)) {
    const fs::path file = fs::absolute(folder / kStampName);
    io::make_folder(file.parent_path(), folder);
    std::string text;
    for (const auto& [name, value] : settings)
      text += faf::format("{} = {}\n", name, stored(value));
    const auto bytes = std::as_bytes(std::span(text));
    io::naming(file, [&] { runtime::replace_file(file, bytes, runtime::IfExists::kKeep); });
  }
  check_stamp(folder, settings);
}

}  // namespace faf::jobs
