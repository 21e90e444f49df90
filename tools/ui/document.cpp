#include "tools/ui/document.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/io/descriptor.h"
#include "tools/io/key_file_name.h"
#include "tools/io/wording.h"
#include "tools/keys/key_file.h"
#include "tools/keys/labelling.h"
#include "tools/keys/side_file.h"

namespace faf::ui {
namespace {

namespace fs = std::filesystem;

// Empty if there is no such file.
std::string stamp_of(const fs::path& file) {
  struct stat facts = {};
  if (stat(file.c_str(), &facts) != 0) return "";
  return faf::format("{} {} {} {}", facts.st_ino, facts.st_size, facts.st_mtim.tv_sec,
                     facts.st_mtim.tv_nsec);
}

fs::path folder_of(const fs::path& file) { return weakly_canonical(absolute(file)).parent_path(); }

// Two runs on one file take turns. The file itself is replaced, and so cannot hold the lock.
io::Descriptor lock_folder_of(const fs::path& file) {
  io::Descriptor folder(open(folder_of(file).c_str(), O_RDONLY | O_CLOEXEC));
  flock(folder.get(), LOCK_EX);  // Some network file systems have no locks.
  return folder;
}

bool only_renames(const Edit& edit) { return edit.put.empty() && edit.erase.empty(); }

// Returns the edit that takes it back.
Edit perform(const Edit& edit, keys::Keys& keys) {
  const int number = edit.target.value_or(keys.empty() ? 0 : keys.rbegin()->first + 1);
  keys::Target& target = keys[number];
  Edit back = {number, target.label};
  target.label = edit.label.value_or(target.label);
  for (const size_t frame : edit.erase) back.put.insert(target.keys.extract(frame));
  for (const auto& [frame, box] : edit.put) {
    back.put.insert(target.keys.extract(frame));
    if (!back.put.contains(frame)) back.erase.push_back(frame);
    target.keys[frame] = box;
  }
  if (target.keys.empty()) keys.erase(number);
  return back;
}

}  // namespace

Document::Document(const fs::path& file, const Footage& footage)
    : given_(file), file_(file), footage_(footage) {
  reload_if_changed();
  if (access(folder_of(file_).c_str(), W_OK) != 0 ||
      (exists(file_) && access(file_.c_str(), W_OK) != 0)) {
    throw io::file_error(file_, "keys cannot be saved there ({}); give another file with --keys",
                         std::generic_category().message(errno));
  }
}

void Document::reload_if_changed() {
  const fs::path current = keys::current_file(given_);
  if (const fs::path newer = keys::newer_than_side_file(given_); !newer.empty()) {
    throw io::file_error(newer,
                         "it is newer than {}, which holds the edits made to it; give that file "
                         "with --keys, or move it away to start from this one",
                         current.string());
  }
  std::string stamp = stamp_of(current);
  // A file that was deleted is written again by the next edit.
  if (stamp == stamp_ || stamp.empty()) return;
  load(current);
  file_ = keys::holds_only(current, keys_) ? current : io::key_file_of(current);
  stamp_ = std::move(stamp);
}

std::optional<Edit> Document::apply(const Edit& edit) {
  const io::Descriptor lock = lock_folder_of(file_);
  reload_if_changed();
  Edit back = save_with(edit);
  // A name comes letter by letter, and is undone whole.
  const bool typing = !undo_.empty() && undo_.back().target == back.target &&
                      only_renames(undo_.back()) && only_renames(back);
  if (!typing) undo_.push_back(std::move(back));
  redo_.clear();
  return undo_.back();
}

std::optional<Edit> Document::travel(std::vector<Edit>& from, std::vector<Edit>& to) {
  const io::Descriptor lock = lock_folder_of(file_);
  reload_if_changed();
  if (from.empty()) return std::nullopt;
  to.push_back(save_with(from.back()));
  from.pop_back();
  return to.back();
}

void Document::load(const fs::path& file) {
  keys::Keys keys = keys::read_keys(file, footage_.images());
  io::naming(file, [&] { check(keys); });
  keys_ = std::move(keys);
  undo_.clear();
  redo_.clear();
  ++version_;
}

void Document::check(const keys::Keys& keys) const {
  if (keys.size() > kMaxTargets) throw io::bad_input("there are over {} targets", kMaxTargets);
  if (!keys.empty() && keys.rbegin()->first > keys::kMaxTargetNumber)
    throw io::bad_input("a target's number must be at most {}", keys::kMaxTargetNumber);
  keys::check_boxes(keys, footage_.size());
  keys::check_length(keys, footage_.frames());
}

Edit Document::save_with(const Edit& edit) {
  keys::Keys keys = keys_;
  Edit back = perform(edit, keys);
  check(keys);
  keys::save_keys(file_, keys);
  stamp_ = stamp_of(file_);
  keys_ = std::move(keys);
  ++version_;
  return back;
}

fs::path beside(const fs::path& input, const std::string& ending) {
  const fs::path named = input.has_filename() ? input : input.parent_path();
  const bool unnamed = named.filename() == "." || named.filename() == "..";
  return (unnamed ? canonical(named) : named).string() + ending;
}

}  // namespace faf::ui
