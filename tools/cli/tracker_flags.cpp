#include "tools/cli/tracker_flags.h"

#include "kernels/core/format.h"
#include "tools/cli/decimal.h"
#include "tools/io/config.h"
#include "tools/io/file.h"

namespace faf::cli {
namespace {

constexpr const char* kUsualModel = "faf";

// Does the work, and says where in the file a refused setting stands.
void at_line(const std::string& file, const io::Setting& setting, const auto& work) {
  io::naming(faf::format("{}: line {}", file, setting.line), work);
}

Parameters configured(Parameters parameters, const std::string& file,
                      const std::vector<io::Setting>& settings, bool preset_is_chosen) {
  for (const io::Setting& setting : settings) {
    if (setting.name == "preset" && !preset_is_chosen)
      at_line(file, setting,
              [&] { parameters = Parameters::preset(io::lower_case(setting.value)); });
  }
  for (const io::Setting& setting : settings) {
    if (setting.name != "preset")
      at_line(file, setting, [&] { parameters.set(setting.name, setting.number()); });
  }
  return parameters;
}

}  // namespace

void TrackerFlags::add_parameter_flags_to(CLI::App& command) {
  const char* const group = "Tracker";
  command
      .add_option("--model", model_,
                  faf::format("One that is built in ({}), or a file from faftrack-convert",
                              CLI::detail::join(Model::builtin_names(), ", ")))
      ->default_str(kUsualModel)
      ->group(group);
  command
      .add_option("--preset", preset_,
                  faf::format("{} (default: the model's own)", Parameters::preset_names()))
      ->group(group);
  command.add_option("--config", config_, "Parameters as `faftrack parameters` prints them")
      ->type_name("FILE")
      ->group(group);
  command.add_option("--set", settings_, "Change a parameter, such as voting=0; may be repeated")
      ->type_name("NAME=NUMBER")
      ->allow_extra_args(false)
      ->group(group);
}

void TrackerFlags::add_to(CLI::App& command) {
  const char* const group = "Tracker";
  add_parameter_flags_to(command);
  command.add_option("--seed", seed_, "The same seed gives the same boxes")
      ->transform(decimal())
      ->capture_default_str()
      ->group(group);
  command.add_option("--device", device_, "auto, cpu, cuda or cuda:N")
      ->capture_default_str()
      ->group(group);
  command.add_option("--threads", threads_, "Busy threads, decoding included (default: the cores)")
      ->transform(decimal())
      ->group(group);
  command.add_flag("--exact", exact_, "On the CPU, convolve in float instead of 8-bit integers")
      ->group(group);
  command
      .add_option("--instructions", instructions_,
                  "Hold an x86 CPU to fewer instructions, to time what a lesser one does")
      ->check(CLI::IsMember({"best", "avx2-vnni", "avx2"}))
      ->capture_default_str()
      ->group(group);
}

track::Setup TrackerFlags::resolve() const {
  if (instructions_ != "best")
    limit_cpu(instructions_ == "avx2" ? CpuInstructions::kAvx2 : CpuInstructions::kAvx2WithVnni);
  const std::string name = model_.value_or(kUsualModel);
  const Model model = Model::named(name);
  std::vector<std::filesystem::path> files;
  if (std::ranges::count(Model::builtin_names(), name) == 0) files.emplace_back(name);
  std::vector<io::Setting> in_file;
  if (config_) {
    in_file = io::parse_file(*config_, io::parse_config);
    files.emplace_back(*config_);
  }
  const auto with_choices = [flags = *this, in_file](Parameters parameters) {
    if (flags.preset_) parameters = Parameters::preset(*flags.preset_);
    if (flags.config_)
      parameters = configured(parameters, *flags.config_, in_file, flags.preset_.has_value());
    for (const std::string& text : flags.settings_) {
      const size_t equals = text.find('=');
      if (equals == std::string::npos)
        throw std::invalid_argument(faf::format("--set {} is not NAME=NUMBER", text));
      const io::Setting setting = {0, text.substr(0, equals), text.substr(equals + 1)};
      parameters.set(setting.name, setting.number());
    }
    return parameters;
  };
  return {model,
          {.device = Device::parse(device_),
           .threads = threads_,
           .seed = static_cast<uint64_t>(seed_),
           .exact_cpu = exact_,
           .parameters = with_choices(model.parameters())},
          files,
          model_.has_value(),
          with_choices};
}

}  // namespace faf::cli
