// A saved state: a safetensors file that ends with the CRC-32 of all before it.
#pragma once

#include <string_view>

#include "faf/parameters.h"
#include "kernels/rules/state.h"
#include "weights/safetensors.h"

namespace faf::runtime {

// A state whose checksum, parameters and scalars have been checked, and whose numbers are finite.
// Only a tracker can tell whether the learned tensors have the right shapes.
class StateFile {
 public:
  // These throw std::runtime_error with the cause.
  StateFile(std::vector<std::byte> bytes, std::string name);
  static std::vector<std::byte> read(const std::filesystem::path& path);
  StateFile(const StateFile&) = delete;
  StateFile& operator=(const StateFile&) = delete;

  // What messages call it.
  const std::string& name() const { return name_; }
  std::span<const std::byte> bytes() const { return bytes_; }
  const Parameters& parameters() const { return parameters_; }
  const std::vector<ops::TargetState>& targets() const { return targets_; }
  const std::string& model_fingerprint() const { return entry("model"); }
  std::string note() const;
  // Throws unless there is such a tensor, of this type and shape.
  std::span<const std::byte> tensor(const std::string& name, weights::Tensor::Type type,
                                    const weights::Shape& shape) const;

 private:
  const std::string& entry(const std::string& key) const;
  void check_container() const;
  Parameters read_parameters() const;
  std::vector<ops::TargetState> read_targets() const;

  std::vector<std::byte> bytes_;
  std::string name_;
  weights::Safetensors file_;
  Parameters parameters_;
  std::vector<ops::TargetState> targets_;
};

class StateWriter {
 public:
  StateWriter(std::string model_fingerprint, const Parameters& parameters)
      : model_fingerprint_(std::move(model_fingerprint)), parameters_(parameters) {}

  void add_scalars(ops::TargetState target);
  // Appends a row of this shape to a tensor.
  void add_row(const std::string& name, weights::Tensor::Type type, const weights::Shape& shape,
               std::span<const std::byte> row);
  std::vector<std::byte> finish(std::string_view note) const;

 private:
  struct Rows {
    weights::Tensor::Type type;
    weights::Shape shape;
    std::vector<std::byte> bytes;
  };

  std::string model_fingerprint_;
  Parameters parameters_;
  std::map<std::string, Rows> tensors_;
  size_t total_bytes_ = 0;
};

// Continues the CRC-32 `so_far`.
uint32_t checksum(std::span<const std::byte> bytes, uint32_t so_far = 0);

}  // namespace faf::runtime
