#include "tools/jobs/stamp.h"

#include "runtime/builtin_models.h"
#include "runtime/parameter_rows.h"
#include "runtime/replace_file.h"
#include "tools/io/fields.h"
#include "tools/io/output_file.h"
#include "tools/io/wording.h"

namespace faf::jobs {
namespace {

namespace fs = std::filesystem;
constexpr const char* kStampName = "faftrack-settings.ini";
// These two describe the folder, and are not compared.
constexpr const char* kFormatKey = "folder format";
constexpr const char* kExactKey = "--exact";

// Quoted, so that it comes back from the file as it is.
std::string stored(const std::string& value) { return '"' + io::one_line(value) + '"'; }

std::string parameter_key(std::string_view name) { return faf::format("parameter {}", name); }

// Empty for a folder without a stamp.
Settings read_stamp(const fs::path& folder) {
  constexpr std::string_view kEquals = " = ";
  Settings settings;
  if (!is_stamped(folder)) return settings;
  for (const io::Line& line : io::read_lines(folder / kStampName)) {
    const size_t equals = line.text.find(kEquals);
    if (equals != std::string::npos)
      settings[line.text.substr(0, equals)] = line.text.substr(equals + kEquals.size());
  }
  return settings;
}

std::string unquoted(std::string value) {
  std::erase(value, '"');
  return value;
}

// An earlier release's folder lacks the parameters that were added since. True if it does.
bool add_implied(Settings& earlier, std::string_view tracker) {
  const size_t stated = earlier.size();
  for (const runtime::ParameterRow& row : runtime::parameters_of(tracker))
    earlier.try_emplace(parameter_key(row.name), stored(io::to_text(row.implied)));
  return earlier.size() > stated;
}

}  // namespace

Settings settings_of(const track::Setup& setup) {
  Settings settings = {{"version", kVersion},
                       {"model", setup.model.fingerprint()},
                       {"tracker", std::string(setup.options.parameters->tracker)},
                       {"seed", std::to_string(setup.options.seed)}};
  for (const auto& [name, value] : setup.options.parameters->values())
    settings[parameter_key(name)] = io::to_text(value);
  return settings;
}

std::string arithmetic_of(const Options& options) {
  if (options.device.kind == Device::Kind::kCuda) return "half on a GPU";
  return cpu_uses_int8() && !options.exact_cpu ? "int8 on a CPU" : "float on a CPU";
}

bool is_stamped(const fs::path& folder) { return fs::exists(folder / kStampName); }

bool is_stamped_exact(const fs::path& folder) { return read_stamp(folder).contains(kExactKey); }

bool has_receipts_for_all(const fs::path& folder) {
  return read_stamp(folder).contains(kFormatKey);
}

std::optional<track::Setup> earlier_releases_setup(const fs::path& folder, track::Setup setup) {
  Settings earlier = read_stamp(folder);
  Parameters parameters = setup.model.parameters();
  if (earlier.empty()) return std::nullopt;
  const std::string fingerprint = unquoted(earlier["model"]);
  const bool is_retired = fingerprint != setup.model.fingerprint();
  if (is_retired) {
    const bool is_builtin =
        runtime::builtin_model(parameters.tracker, setup.model.fingerprint()).has_value();
    const std::optional<Model> model = runtime::builtin_model(parameters.tracker, fingerprint);
    const bool is_today =
        fingerprint == Model::named(std::string(parameters.tracker)).fingerprint();
    if (!is_builtin || !model || is_today || model->parameters().tracker != parameters.tracker)
      return std::nullopt;
    setup.model = *model;
  }
  if (!add_implied(earlier, parameters.tracker) && !is_retired) return std::nullopt;
  io::naming(folder / kStampName, [&] {
    for (const auto& [name, usual] : parameters.values())
      parameters.set(name,
                     io::parse_number(unquoted(earlier[parameter_key(name)])).value_or(usual));
  });
  setup.options.parameters = setup.with_choices(parameters);
  return setup;
}

void check_stamp(const fs::path& folder, const Settings& settings) {
  if (!is_stamped(folder)) return;
  Settings earlier = read_stamp(folder);
  // Before folders named their tracker, the model's fingerprint stood for it.
  earlier.try_emplace("tracker", stored(settings.at("tracker")));
  add_implied(earlier, settings.at("tracker"));
  for (const auto& [name, value] : settings) {
    const std::string& other = earlier.try_emplace(name, "not set").first->second;
    if (other == stored(value)) continue;
    throw io::file_error(
        folder, "its results are of other settings: {} was {} and is now {}; choose another folder",
        name, other, stored(value));
  }
}

void stamp(const fs::path& folder, const Settings& settings, bool exact) {
  if (!is_stamped(folder)) {
    const fs::path file = fs::absolute(folder / kStampName);
    io::make_folder(file.parent_path(), folder);
    Settings all = settings;
    all[kFormatKey] = "2";
    if (exact) all[kExactKey] = "on";
    std::string text;
    for (const auto& [name, value] : all) text += faf::format("{} = {}\n", name, stored(value));
    const auto bytes = std::as_bytes(std::span(text));
    io::naming(file, [&] { runtime::replace_file(file, bytes, runtime::IfExists::kKeep); });
  }
  check_stamp(folder, settings);
}

}  // namespace faf::jobs
