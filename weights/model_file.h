// A model file whose every name, shape, offset and value has been checked.
#pragma once

#include <filesystem>
#include <memory>

#include "weights/schema.h"

namespace faf::weights {

class ModelFile {
 public:
  // Both throw std::runtime_error with the cause. The constructor borrows the bytes.
  explicit ModelFile(std::span<const std::byte> bytes);
  static ModelFile read(const std::filesystem::path& path);

  const Architecture& architecture() const { return architecture_; }
  const std::map<std::string, std::string>& metadata() const { return file_.metadata; }
  const std::map<std::string, Tensor>& tensors() const { return file_.tensors; }

 private:
  std::shared_ptr<const std::vector<std::byte>> owned_bytes_;
  Safetensors file_;
  Architecture architecture_;
};

// weights/faf.safetensors and weights/histogram.safetensors, as linked into the library.
std::span<const std::byte> builtin_faf_model();
std::span<const std::byte> builtin_histogram_model();

}  // namespace faf::weights
