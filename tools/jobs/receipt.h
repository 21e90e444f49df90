// Each file in a results folder has a hidden receipt, which says what it was made from and what it
// held. A run replaces only its own files, unedited and of the same input.
#pragma once

#include <memory>
#include <span>

#include "tools/jobs/footage.h"

namespace faf::jobs {

struct Origin {
  std::shared_ptr<Footage> footage = {};  // None for a file that is made from the results.
  std::string recipe = {};                // What else decides it, beside the folder's settings.
  bool accepts_damage = false;
};

struct Receipts {
  using Files = std::span<const std::filesystem::path>;

  std::string command;  // For messages.
  // Whose .receipts/ has them all. If empty, each folder has those of its own files.
  std::filesystem::path root = {};
  bool allows_edits = false;     // A corrected file is still finished, unless it has lost rows.
  bool trusts_unlisted = false;  // The folder is from before this command kept receipts.

  bool lists(const std::filesystem::path& file) const;
  // The files are there, and were made from what would be read now.
  bool are_finished(Files files, const Origin& origin) const;
  // Throws with the cause if one of them has to be kept.
  void check_replaceable(Files files, const Origin& origin = {}) const;
  // Checks that, has `write` replace the files, and makes out their receipts.
  void make(Files files, const Origin& origin, const std::function<void()>& write) const;
};

}  // namespace faf::jobs
