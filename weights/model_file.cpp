#include "weights/model_file.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace faf::weights {

constexpr int kMaxMegabytes = 256;
constexpr int kChannelMultiple = 16;
constexpr int kMaxWidth = 512;

template <class T>
T ModelFile::field(const std::string& key) const {
  try {
    return architecture_->at(key).get<T>();
  } catch (const nlohmann::json::exception& error) {
    refuse("its architecture's {} is unreadable: {}", quoted(key), quoted(error.what()));
  }
}

template bool ModelFile::field(const std::string&) const;
template double ModelFile::field(const std::string&) const;
template std::string ModelFile::field(const std::string&) const;
template std::array<double, 3> ModelFile::field(const std::string&) const;

ModelFile::ModelFile(std::span<const std::byte> bytes) : file_(parse_safetensors(bytes)) {
  check_version(entry("format_version"), kFormatVersion);
  if (entry("tracker") == "none") refuse("it is a backbone for training, not a tracker");
  architecture_ = std::make_shared<nlohmann::json>(
      nlohmann::json::parse(entry("architecture"), nullptr, /*allow_exceptions=*/false));
  if (!architecture_->is_object())
    refuse("its architecture is unreadable: {}", quoted(entry("architecture")));
  pixels_ = {field<std::array<float, 3>>("pixel_mean"), field<std::array<float, 3>>("pixel_std")};
  for (int c = 0; c < 3; ++c) {
    if (!std::isfinite(pixels_.mean.at(c)) || !std::isnormal(pixels_.deviation.at(c))) {
      refuse("the pixel mean {} or deviation {} is out of range", pixels_.mean.at(c),
             pixels_.deviation.at(c));
    }
  }
}

ModelFile ModelFile::read(const std::filesystem::path& path) {
  auto bytes = std::make_shared<std::vector<std::byte>>(read_safetensors(path, kMaxMegabytes));
  ModelFile model(*bytes);
  model.owned_bytes_ = std::move(bytes);
  return model;
}

const std::string& ModelFile::entry(const std::string& key) const {
  return expect_entry(file_, key, "not a faftrack model");
}

std::map<std::string, double> ModelFile::fitted_parameters() const {
  if (!file_.metadata.contains("parameters")) return {};
  try {
    return nlohmann::json::parse(entry("parameters")).get<std::map<std::string, double>>();
  } catch (const nlohmann::json::exception& error) {
    refuse("its parameters are unreadable: {}", quoted(error.what()));
  }
}

bool ModelFile::has_field(const std::string& key) const { return architecture_->contains(key); }

int ModelFile::width(const std::string& key) const {
  const auto value = field<double>(key);
  if (value < 1 || value > kMaxWidth || std::fmod(value, kChannelMultiple) != 0) {
    refuse("the width {} must be a multiple of {}, up to {}, not {:g}", quoted(key),
           kChannelMultiple, kMaxWidth, value);
  }
  return static_cast<int>(value);
}

const Tensor& ModelFile::tensor(const std::string& name, const Shape& shape) const {
  const Tensor& found = expect_tensor(file_, name, shape);
  if (found.type != Tensor::Type::kF16 && found.type != Tensor::Type::kF32)
    refuse("tensor {} is not of type F16 or F32", quoted(name));
  return found;
}

void ModelFile::check(const Schema& schema) const {
  for (const auto& [name, shape] : schema) check_finite(name, tensor(name, shape));
  for (const auto& [name, unused] : tensors()) {
    if (!schema.contains(name)) refuse("tensor {} is not part of the architecture", quoted(name));
  }
}

}  // namespace faf::weights
