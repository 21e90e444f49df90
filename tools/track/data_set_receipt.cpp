#include "tools/track/data_set_receipt.h"

#include <map>

#include "tools/io/digest.h"
#include "tools/io/output_file.h"
#include "tools/io/sequence.h"
#include "tools/io/text.h"
#include "tools/io/wording.h"
#include "tools/track/replacing.h"

namespace faf::track {
namespace {

namespace fs = std::filesystem;

constexpr const char* kInput = "input";
constexpr const char* kUnknown = "unknown";

std::string digest(const fs::path& file) {
  const uintmax_t bytes = fs::file_size(file);
  return faf::format("{}-{:08x}", bytes, io::digest_of(file, bytes));
}

// By its content, as a video may be moved, and another may take its name.
std::string identity_of(const std::string& input) {
  if (input == "-" || !sources_of(input, {}).are_all_known) return kUnknown;
  if (fs::is_regular_file(input)) return digest(input);
  if (!fs::is_directory(input)) return kUnknown;
  const std::vector<fs::path> frames = io::open_sequence(input).frames;
  if (frames.empty()) return kUnknown;
  return faf::format("{},{},{},{}", frames.size(), digest(frames.front()),
                     digest(frames[frames.size() / 2]), digest(frames.back()));
}

// Each line has a name, a space and a digest.
std::map<fs::path, std::string> read_receipt(const fs::path& folder) {
  std::map<fs::path, std::string> digests;
  if (!fs::exists(folder / kDataSetReceipt)) return digests;
  for (const io::Line& line : io::read_lines(folder / kDataSetReceipt)) {
    const size_t space = line.text.find(' ');
    digests[line.text.substr(0, space)] = line.text.substr(space + 1);
  }
  return digests;
}

io::FileError refusal(const fs::path& folder, std::string_view cause) {
  return io::file_error(folder, "{}; choose another folder", cause);
}

}  // namespace

void write_receipt(const fs::path& folder, const std::set<fs::path>& files,
                   const std::string& input) {
  std::string text = faf::format("{} {}\n", kInput, identity_of(input));
  for (const fs::path& name : files)
    text += faf::format("{} {}\n", name.string(), digest(folder / name));
  io::write_file(folder / kDataSetReceipt, text);
}

void check_receipt(const fs::path& folder, const std::set<fs::path>& files,
                   const std::string& input) {
  if (files.empty()) return;
  std::map<fs::path, std::string> written = read_receipt(folder);
  for (const fs::path& name : files) {
    if (!written.contains(name)) throw foreign_file(folder, name);
  }
  const std::string earlier = written[kInput];
  const std::string present = identity_of(input);
  if (earlier == kUnknown || present == kUnknown)
    throw refusal(
        folder,
        "it may hold another input's export, as a pipe, stream or playlist cannot be compared");
  if (earlier != present) throw refusal(folder, "it holds the export of another input");
  written.erase(kInput);
  for (const auto& [name, sum] : written) {
    const bool is_there = files.contains(name);
    if (is_there && digest(folder / name) == sum) continue;
    throw refusal(folder, faf::format("its {} was {} after the export", name.string(),
                                      is_there ? "edited" : "deleted"));
  }
}

io::FileError foreign_file(const fs::path& folder, const fs::path& name) {
  return refusal(
      folder, faf::format("it holds {}, which faftrack did not write", io::excerpt(name.string())));
}

}  // namespace faf::track
