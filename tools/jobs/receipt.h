// What a batch's output was made from, kept in a hidden file beside it.
#pragma once

#include <filesystem>
#include <string>

#include "tools/track/job.h"

namespace faf::jobs {

// The job's targets, and the size and date of its video or frames. Throws if there are none.
std::string origin_of(const track::Job& job);

class Receipt {
 public:
  explicit Receipt(std::filesystem::path output);

  // The output is there, and was made from this.
  bool shows(const std::string& origin) const;
  // Before the output is made. Throws if a file that no batch wrote has its name.
  void open() const;
  void close(const std::string& origin) const;

 private:
  std::filesystem::path output_, file_;
};

}  // namespace faf::jobs
