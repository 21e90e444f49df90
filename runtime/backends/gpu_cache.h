// What first use found out about a GPU: that it passed its check, and each shape's fastest tile.
// It is one file for each identity under $XDG_CACHE_HOME/faftrack, or ~/.cache/faftrack. A file
// that is missing, damaged or cannot be written only means that the work is done again.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace faf::runtime {

class GpuCache {
 public:
  explicit GpuCache(std::string identity);

  std::optional<size_t> find(const std::string& key) const;
  void keep(const std::string& key, size_t value);
  // Adds what is new to whatever the file holds by now.
  void save();

 private:
  std::map<std::string, size_t> read() const;

  std::string identity_;
  std::filesystem::path path_;
  std::map<std::string, size_t> entries_;
  bool changed_ = false;
};

// Of the GPU code's sources and compiler settings.
std::string kernels_checksum();
// The Makefile's CUDA_ARCHS. The last also has PTX.
std::vector<int> built_architectures();

}  // namespace faf::runtime
