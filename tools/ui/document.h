// The keys that are being edited: their file, and the history that undo walks.
#pragma once

#include <filesystem>

#include "tools/keys/keys.h"
#include "tools/ui/footage.h"

namespace faf::ui {

// It names only what changes, so that edits from several windows add up.
struct Edit {
  std::optional<int> target;  // A new one if empty.
  std::optional<std::string> label = {};
  std::map<size_t, std::optional<Box>> put = {};
  std::vector<size_t> erase = {};  // A target goes with its last key.
};

// Use it from one thread at a time.
class Document {
 public:
  // Keys are read from the file, if it exists. If saving would strip it of other content, they are
  // saved in its side file (keys/side_file.h), and are read from there the next time.
  Document(const std::filesystem::path& file, const Footage& footage);

  const std::filesystem::path& file() const { return file_; }
  const keys::Keys& keys() const { return keys_; }
  // It grows with each change.
  uint64_t version() const { return version_; }
  bool can_undo() const { return !undo_.empty(); }
  bool can_redo() const { return !redo_.empty(); }

  // Takes up what another program has written to the file. That ends the history. Throws if the
  // file is newer than its side file.
  void reload_if_changed();

  // Each saves the keys, or else throws and changes nothing. It returns the edit that would take it
  // back, or nothing at the history's end.
  std::optional<Edit> apply(const Edit& edit);
  std::optional<Edit> undo() { return travel(undo_, redo_); }
  std::optional<Edit> redo() { return travel(redo_, undo_); }

 private:
  void load(const std::filesystem::path& file);
  void check(const keys::Keys& keys) const;
  Edit save_with(const Edit& edit);
  std::optional<Edit> travel(std::vector<Edit>& from, std::vector<Edit>& to);

  std::filesystem::path given_;
  std::filesystem::path file_;  // Where the keys are saved.
  const Footage& footage_;
  keys::Keys keys_;
  std::string stamp_;  // Of the file that holds them.
  uint64_t version_ = 0;
  std::vector<Edit> undo_, redo_;
};

// The ending after the whole name, as clip.mp4 and clip.mov may be different videos.
std::filesystem::path beside(const std::filesystem::path& input, const std::string& ending);

}  // namespace faf::ui
