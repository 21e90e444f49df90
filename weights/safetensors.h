// Reads and writes the safetensors container. Nothing in a file is trusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "weights/refusal.h"

namespace faf::weights {

using Shape = std::vector<int64_t>;

struct Tensor {
  enum class Type { kF16, kF32, kI32, kU8, kU64 };

  Type type;
  Shape shape;
  std::span<const std::byte> bytes;  // Little-endian, and not necessarily aligned.
};

size_t element_bytes(Tensor::Type type);

// Views into the parsed bytes, which must outlive it.
struct Safetensors {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

inline constexpr const char* kNotAModel =
    "not a safetensors file (faftrack-convert makes one from a checkpoint)";

// These throw std::runtime_error with the cause, which is `foreign` for a file of another kind.
// Such a file, or one over the limit, is refused before it is read.
std::vector<std::byte> read_safetensors(const std::filesystem::path& path, int max_megabytes,
                                        const char* foreign = kNotAModel);
Safetensors parse_safetensors(std::span<const std::byte> file, const char* foreign = kNotAModel);
const Tensor& expect_tensor(const Safetensors& file, const std::string& name, const Shape& shape);
const std::string& expect_entry(const Safetensors& file, const std::string& key,
                                const char* foreign);
void check_version(const std::string& version, int newest);
void check_finite(const std::string& name, const Tensor& tensor);

// Wider types come first, so that every tensor is aligned. Those of one width keep their order.
std::vector<std::byte> write_safetensors(const std::map<std::string, std::string>& metadata,
                                         std::vector<std::pair<std::string, Tensor>> tensors);

// Text from a file as a short, single-line literal, for messages.
std::string quoted(const std::string& text);

}  // namespace faf::weights
