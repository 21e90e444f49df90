// Reads the safetensors container. Nothing in the file is trusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace faf::weights {

using Shape = std::vector<int64_t>;

struct Tensor {
  enum class Type { kF16, kF32 };

  Type type;
  Shape shape;
  std::span<const std::byte> bytes;  // Little-endian, and not necessarily aligned.
};

// Views into the parsed bytes, which must outlive it.
struct Safetensors {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

// Throws std::runtime_error with the cause.
Safetensors parse_safetensors(std::span<const std::byte> file);

// Text from a file as a short, single-line literal, for messages.
std::string quoted(const std::string& text);

}  // namespace faf::weights
