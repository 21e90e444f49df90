// A model file: its tensors, and the metadata from which a tracker's network takes its widths.
//
// Batch norm is folded in. Kernels are [output, y, x, input], one for each octave path (hh, hl, lh,
// ll: from, to); a layer's bias lists the high channels first. Dense weights are [output, input].
// tools/python/faftrack/nets/architecture.py explains the architecture's fields.
#pragma once

#include <array>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "weights/safetensors.h"

namespace faf::weights {

// It added the fields stem, blocks, neck and identity, and the entry "parameters".
inline constexpr int kFormatVersion = 2;

// The tensors that a network asks for.
using Schema = std::map<std::string, Shape>;

// Of red, green and blue, from 0 to 1.
struct PixelStatistics {
  std::array<float, 3> mean, deviation;
};

// Everything here throws std::runtime_error with the cause.
class ModelFile {
 public:
  // Both check the container and the metadata of every model. The constructor borrows the bytes.
  explicit ModelFile(std::span<const std::byte> bytes);
  static ModelFile read(const std::filesystem::path& path);

  const std::string& entry(const std::string& key) const;
  const std::map<std::string, Tensor>& tensors() const { return file_.tensors; }
  const PixelStatistics& pixels() const { return pixels_; }
  // Those that were fitted to these weights, and replace the preset's.
  std::map<std::string, double> fitted_parameters() const;

  // Of the architecture. T is bool, double, std::string or std::array<double, 3>.
  template <class T>
  T field(const std::string& key) const;
  bool has_field(const std::string& key) const;
  // A field that counts channels.
  int width(const std::string& key) const;

  // It holds floats, in this shape.
  const Tensor& tensor(const std::string& name, const Shape& shape) const;
  // The file has these tensors and no others, and they are finite.
  void check(const Schema& schema) const;

 private:
  std::shared_ptr<const std::vector<std::byte>> owned_bytes_;
  Safetensors file_;
  std::shared_ptr<const nlohmann::json> architecture_;
  PixelStatistics pixels_ = {};
};

// weights/faf.safetensors and weights/histogram.safetensors, as linked into the library.
std::span<const std::byte> builtin_faf_model();
std::span<const std::byte> builtin_histogram_model();
// Those that earlier releases had built in, which their saved states need.
std::vector<std::span<const std::byte>> retired_models();

}  // namespace faf::weights
