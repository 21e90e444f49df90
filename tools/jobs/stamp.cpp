#include "tools/jobs/stamp.h"

#include <random>
#include <sstream>

#include "tools/io/file.h"
#include "tools/io/output_file.h"
#include "tools/io/text.h"

namespace faf::jobs {
namespace {

namespace fs = std::filesystem;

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

Stamp::Stamp(const fs::path& folder) : file_(folder / "faftrack-settings.ini") {}

void Stamp::check(const Settings& settings) const {
  if (!exists()) return;
  Settings earlier = read_settings(file_);
  for (const auto& [name, value] : settings) {
    const std::string& other = earlier.try_emplace(name, "not set").first->second;
    if (other == stored(value)) continue;
    std::ostringstream cause;
    cause << "its results are of other settings: " << name << " was " << other << " and is now "
          << stored(value) << "; choose another folder";
    throw io::file_error(file_.parent_path(), cause.str());
  }
}

void Stamp::claim(const Settings& settings) const {
  if (!exists()) {
    std::error_code error;
    fs::create_directories(fs::absolute(file_).parent_path(), error);
    if (error) throw io::file_error(file_.parent_path(), error.message());
    std::ostringstream text;
    for (const auto& [name, value] : settings) text << name << " = " << stored(value) << '\n';
    const fs::path draft = file_.string() + '.' + std::to_string(std::random_device()());
    io::write_file(draft, text.str());
    // A link never replaces a file, even on NFS. Some file systems have none.
    fs::create_hard_link(draft, file_, error);
    if (error && !exists()) fs::rename(draft, file_);
    fs::remove(draft);
  }
  check(settings);
}

}  // namespace faf::jobs
