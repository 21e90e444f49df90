#include "tools/jobs/receipt.h"

#include <sys/stat.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/io/digest.h"
#include "tools/io/file.h"
#include "tools/io/output_file.h"

// A receipt is JSON. It is empty while a job runs. In the first release's batches it is the recipe
// and the footage's listing.
namespace faf::jobs {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

fs::path receipt_of(const Receipts& receipts, const fs::path& file) {
  if (receipts.root.empty()) return file.parent_path() / ".receipts" / file.filename() += ".from";
  return receipts.root / ".receipts" / file.lexically_relative(receipts.root) += ".from";
}

// Whatever a damaged receipt holds, its values are only compared.
std::optional<Json> parse(const std::string& text) {
  Json receipt = Json::parse(text, nullptr, false);
  return receipt.is_object() ? std::optional(std::move(receipt)) : std::nullopt;
}

bool is_blank(const fs::path& file) {
  return !fs::exists(file) || (fs::is_regular_file(file) && fs::is_empty(file));
}

struct Lines {
  size_t begun = 0, ended = 0;  // A last line without its end may have been cut.
};

Lines lines_in(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  Lines lines;
  for (std::string line; std::getline(stream, line); ++lines.begun) {
    if (!stream.eof()) ++lines.ended;
  }
  return lines;
}

bool is_untouched(const fs::path& file, Json& receipt) {
  const uintmax_t bytes = fs::file_size(file);
  return receipt["bytes"] == bytes && receipt["checksum"] == io::digest_of(file, bytes);
}

bool is_from(const Origin& origin, Json& receipt) {
  Footage& footage = *origin.footage;
  return receipt["recipe"] == io::checksum(origin.recipe) &&
         (origin.accepts_damage || receipt["accepts_damage"] == false) &&
         ((receipt["place"] == footage.place() && receipt["dates"] == footage.dates()) ||
          receipt["content"] == footage.content());
}

bool is_finished(const Receipts& receipts, const fs::path& file, const Origin& origin) {
  if (is_blank(file)) return false;
  const std::string text = io::read_file(receipt_of(receipts, file));
  std::optional<Json> receipt = parse(text);
  if (!receipt) return text == origin.recipe + origin.footage->listing();
  const bool is_whole = receipts.allows_edits ? (*receipt)["bytes"] == fs::file_size(file) ||
                                                    (*receipt)["lines"] <= lines_in(file).ended
                                              : is_untouched(file, *receipt);
  return is_whole && is_from(origin, *receipt);
}

// Empty if the file may be replaced.
std::string obstacle(const Receipts& receipts, const fs::path& file, const Origin& origin) {
  constexpr const char* kEdited = "it was edited or cut short since it was written";
  if (is_blank(file)) return "";
  if (!receipts.lists(file))
    return receipts.trusts_unlisted ? "" : faf::format("no {} wrote it", receipts.command);
  const fs::path path = receipt_of(receipts, file);
  const std::string text = io::read_file(path);
  std::optional<Json> receipt = parse(text);
  if (!receipt) {
    const bool killed_once_named = text.empty() && !fs::exists(file.string() + ".partial");
    return killed_once_named || fs::last_write_time(file) <= fs::last_write_time(path) ? ""
                                                                                       : kEdited;
  }
  if (!is_untouched(file, *receipt)) return kEdited;
  const bool is_own = !origin.footage || (*receipt)["place"] == origin.footage->place() ||
                      is_from(origin, *receipt);
  return is_own ? "" : "it has the results of another input";
}

Json record_of(const Origin& origin) {
  if (!origin.footage) return Json::object();
  return {{"place", origin.footage->place()},
          {"dates", origin.footage->dates()},
          {"content", origin.footage->content()},
          {"recipe", io::checksum(origin.recipe)},
          {"accepts_damage", origin.accepts_damage}};
}

// Of a missing file too. A replaced one has another.
ino_t inode_of(const fs::path& file) {
  struct stat status = {};
  return stat(file.c_str(), &status) == 0 ? status.st_ino : 0;
}

// Keeps a file's receipt empty while a job may replace the file.
class Claim {
 public:
  Claim(fs::path file, fs::path receipt)
      : file_(std::move(file)), receipt_(std::move(receipt)), inode_(inode_of(file_)) {
    if (fs::exists(receipt_)) earlier_ = {io::read_file(receipt_), fs::last_write_time(receipt_)};
    io::make_folder(receipt_.parent_path(), receipt_);
    if (!std::ofstream(receipt_)) throw io::system_file_error(receipt_);
  }

  void make_out(Json receipt) const {
    const uintmax_t bytes = fs::file_size(file_);
    receipt["bytes"] = bytes;
    receipt["lines"] = lines_in(file_).begun;
    receipt["checksum"] = io::digest_of(file_, bytes);
    io::write_file(receipt_, receipt.dump() + '\n');
  }

  // After a failure, a file that is as it was gets its receipt back.
  void withdraw() const {
    if (inode_of(file_) != inode_) return;
    std::error_code ignored;
    if (earlier_) {
      std::ofstream(receipt_, std::ios::binary) << earlier_->first;
      fs::last_write_time(receipt_, earlier_->second, ignored);
    } else {
      fs::remove(receipt_, ignored);
    }
  }

 private:
  fs::path file_, receipt_;
  ino_t inode_;
  std::optional<std::pair<std::string, fs::file_time_type>> earlier_;
};

}  // namespace

bool Receipts::lists(const fs::path& file) const { return fs::exists(receipt_of(*this, file)); }

bool Receipts::are_finished(Files files, const Origin& origin) const {
  try {
    return std::ranges::all_of(files,
                               [&](const fs::path& it) { return is_finished(*this, it, origin); });
  } catch (const std::exception&) {
    return false;  // Running the job reports why.
  }
}

void Receipts::check_replaceable(Files files, const Origin& origin) const {
  for (const fs::path& file : files) {
    if (const std::string cause = obstacle(*this, file, origin); !cause.empty())
      throw io::file_error(file, "{}, so it is kept; move it away, or choose another folder",
                           cause);
  }
}

void Receipts::make(Files files, const Origin& origin, const std::function<void()>& write) const {
  check_replaceable(files, origin);
  const Json record = record_of(origin);
  std::vector<Claim> claims;
  try {
    for (const fs::path& file : files) claims.emplace_back(file, receipt_of(*this, file));
    write();
  } catch (const std::exception&) {
    for (const Claim& claim : claims) claim.withdraw();
    throw;
  }
  for (const Claim& claim : claims) claim.make_out(record);
}

}  // namespace faf::jobs
