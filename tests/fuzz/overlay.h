// A safetensors file is too long to mutate whole, so an input stands for its telling bytes: the
// first of each tensor, and then the header.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "weights/safetensors.h"

namespace faf::fuzz {

class Overlay {
 public:
  explicit Overlay(std::span<const std::byte> file) : bytes_(file.begin(), file.end()) {
    constexpr size_t kEach = 8;
    size_t header = file.size();
    for (const auto& [name, tensor] : weights::parse_safetensors(file).tensors) {
      const size_t start = tensor.bytes.data() - file.data();
      header = std::min(header, start);
      for (size_t i = 0; i < std::min(kEach, tensor.bytes.size()); ++i)
        places_.push_back(start + i);
    }
    for (size_t i = 0; i < header; ++i) places_.push_back(i);
    for (const size_t place : places_) seed_ += static_cast<char>(file[place]);
  }

  const std::string& seed() const { return seed_; }

  // Past a short input's end, the file stays as it was. Valid until the next call.
  std::span<std::byte> apply(std::string_view input) {
    for (size_t i = 0; i < places_.size(); ++i)
      bytes_[places_[i]] = static_cast<std::byte>(i < input.size() ? input[i] : seed_[i]);
    return bytes_;
  }

 private:
  std::vector<std::byte> bytes_;
  std::vector<size_t> places_;
  std::string seed_;
};

}  // namespace faf::fuzz
