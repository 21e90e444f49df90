// A video or a sequence's frames, as a receipt recognises them.
#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace faf::jobs {

// Each checksum is worked out once, when a thread first asks for it. They throw for a file that
// cannot be read.
class Footage {
 public:
  using Lister = std::function<std::vector<std::filesystem::path>()>;

  // `list` gives the files that the input stands for.
  Footage(std::filesystem::path input, Lister list)
      : input_(std::move(input)), list_(std::move(list)) {}

  std::string place() const;
  // Of the files' names, sizes and dates. While it stays the same, so does the content.
  uint32_t dates();
  // Of the bytes in them, so a copy has the same.
  uint32_t content();
  // Each file's name, size and date, as the first release's receipts have them.
  std::string listing() const;

 private:
  std::filesystem::path input_;
  Lister list_;
  std::mutex mutex_;
  std::optional<uint32_t> dates_, content_;
};

}  // namespace faf::jobs
