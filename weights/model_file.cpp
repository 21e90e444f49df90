#include "weights/model_file.h"

#include <cstring>
#include <fstream>
#include <stdexcept>

namespace faf::weights {
namespace {

constexpr uintmax_t kMaxFileBytes = uintmax_t{256} << 20U;

std::string text(const Shape& shape) {
  std::string joined;
  for (const int64_t size : shape) joined += (joined.empty() ? "" : ", ") + std::to_string(size);
  return "[" + joined + "]";
}

template <class Bits>
bool has_full_exponent(std::span<const std::byte> bytes, Bits exponent) {
  Bits found = 0;
  for (size_t at = 0; at < bytes.size(); at += sizeof(Bits)) {
    Bits bits = 0;
    std::memcpy(&bits, &bytes[at], sizeof bits);
    found |= static_cast<Bits>((bits & exponent) == exponent);
  }
  return found != 0;
}

void check_tensor(const std::string& name, const Tensor& tensor, const Shape& expected) {
  if (tensor.shape != expected) {
    throw std::runtime_error("tensor " + quoted(name) + " has shape " + text(tensor.shape) +
                             ", not " + text(expected));
  }
  if (tensor.type == Tensor::Type::kF16 ? has_full_exponent<uint16_t>(tensor.bytes, 0x7c00)
                                        : has_full_exponent<uint32_t>(tensor.bytes, 0x7f800000)) {
    throw std::runtime_error("tensor " + quoted(name) + " holds NaN or infinity");
  }
}

}  // namespace

ModelFile::ModelFile(std::span<const std::byte> bytes)
    : file_(parse_safetensors(bytes)), architecture_(read_architecture(file_.metadata)) {
  const auto expected = expected_tensors(architecture_);
  for (const auto& [name, shape] : expected) {
    if (!tensors().contains(name))
      throw std::runtime_error("tensor " + quoted(name) + " is missing");
    check_tensor(name, tensors().at(name), shape);
  }
  for (const auto& [name, tensor] : tensors()) {
    if (!expected.contains(name))
      throw std::runtime_error("tensor " + quoted(name) + " is not part of the architecture");
  }
}

ModelFile ModelFile::read(const std::filesystem::path& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw std::runtime_error(error.message());
  if (size > kMaxFileBytes) throw std::runtime_error("it is over the limit of 256 MB");
  auto bytes = std::make_shared<std::vector<std::byte>>(size);
  if (!std::ifstream(path, std::ios::binary)
           .read(reinterpret_cast<char*>(bytes->data()), static_cast<std::streamsize>(size))) {
    throw std::runtime_error("it cannot be read");
  }
  ModelFile model(*bytes);
  model.owned_bytes_ = std::move(bytes);
  return model;
}

}  // namespace faf::weights
