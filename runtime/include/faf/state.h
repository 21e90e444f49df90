// What a tracker knows of some targets, in a form that can be stored. docs/state.md has the format.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "faf/parameters.h"

namespace faf {

namespace runtime {
class StateFile;
}

// Tracker::save() makes one, and Tracker::restore() takes it. Immutable and cheap to copy.
class State {
 public:
  // Both throw std::runtime_error, with the cause, if it is cut short, altered or of a newer
  // format.
  static State load(const std::filesystem::path& path);
  static State from_bytes(std::span<const std::byte> bytes);

  // Replaces the file in one step, once the new one is on the disk. Throws std::runtime_error.
  void write(const std::filesystem::path& path) const;
  // The file's content, valid while any copy of this state lives.
  std::span<const std::byte> bytes() const;

  int targets() const;
  // Those of the tracker that saved it. Resume with them to go on exactly as it would have.
  Parameters parameters() const;
  // The caller's own text, as it was given to save().
  std::string note() const;

 private:
  friend class Model;
  friend class Tracker;
  explicit State(std::shared_ptr<const runtime::StateFile> file) : file_(std::move(file)) {}

  std::shared_ptr<const runtime::StateFile> file_;
};

}  // namespace faf
