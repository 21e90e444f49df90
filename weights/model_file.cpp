#include "weights/model_file.h"

#include <stdexcept>

namespace faf::weights {

constexpr int kMaxMegabytes = 256;

ModelFile::ModelFile(std::span<const std::byte> bytes)
    : file_(parse_safetensors(bytes)), architecture_(read_architecture(file_.metadata)) {
  const auto expected = expected_tensors(architecture_);
  for (const auto& [name, shape] : expected) {
    const Tensor& tensor = expect_tensor(file_, name, shape);
    if (tensor.type != Tensor::Type::kF16 && tensor.type != Tensor::Type::kF32)
      throw std::runtime_error("tensor " + quoted(name) + " is not of type F16 or F32");
    check_finite(name, tensor);
  }
  for (const auto& [name, tensor] : tensors()) {
    if (!expected.contains(name))
      throw std::runtime_error("tensor " + quoted(name) + " is not part of the architecture");
  }
}

ModelFile ModelFile::read(const std::filesystem::path& path) {
  auto bytes = std::make_shared<std::vector<std::byte>>(read_safetensors(path, kMaxMegabytes));
  ModelFile model(*bytes);
  model.owned_bytes_ = std::move(bytes);
  return model;
}

}  // namespace faf::weights
