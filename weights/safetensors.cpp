#include "weights/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace faf::weights {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kMaxHeaderBytes = 1U << 20U;

[[noreturn]] void refuse(const std::string& name, const std::string& cause) {
  throw std::runtime_error("tensor " + quoted(name) + " " + cause);
}

uint64_t whole_number(const std::string& name, const nlohmann::json& value) {
  if (!value.is_number_unsigned()) refuse(name, "has a size or offset that is not a whole number");
  return value.get<uint64_t>();
}

Tensor parse_tensor(const std::string& name, const nlohmann::json& entry,
                    std::span<const std::byte> data) {
  const auto type = entry.at("dtype").get<std::string>();
  if (type != "F16" && type != "F32") refuse(name, "has type " + quoted(type) + ", not F16 or F32");
  const uint64_t begin = whole_number(name, entry.at("data_offsets").at(0));
  const uint64_t end = whole_number(name, entry.at("data_offsets").at(1));
  if (begin > end) refuse(name, "ends before it begins");
  if (end > data.size()) refuse(name, "lies past the end of the file, which may be cut short");

  Tensor tensor = {type == "F16" ? Tensor::Type::kF16 : Tensor::Type::kF32,
                   {},
                   data.subspan(begin, end - begin)};
  uint64_t bytes = type == "F16" ? 2 : 4;
  for (const auto& value : entry.at("shape")) {
    const uint64_t size = whole_number(name, value);
    if (size == 0 || size > data.size() / bytes)
      refuse(name, "has a shape that does not match its bytes");
    bytes *= size;
    tensor.shape.push_back(static_cast<int64_t>(size));
  }
  if (bytes != tensor.bytes.size()) refuse(name, "has a shape that does not match its bytes");
  return tensor;
}

// The format requires the tensors to tile the data exactly.
void check_tiling(const Safetensors& file, std::span<const std::byte> data) {
  std::vector<std::pair<const std::byte*, std::string>> starts;
  for (const auto& [name, tensor] : file.tensors) starts.emplace_back(tensor.bytes.data(), name);
  std::sort(starts.begin(), starts.end());
  const std::byte* next = data.data();
  for (const auto& [start, name] : starts) {
    if (start != next) refuse(name, "overlaps the one before it or leaves a gap");
    next += file.tensors.at(name).bytes.size();
  }
  if (next != data.data() + data.size())
    throw std::runtime_error("stray bytes follow the last tensor");
}

}  // namespace

std::string quoted(const std::string& text) {
  return nlohmann::json(text.substr(0, 80))
      .dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

Safetensors parse_safetensors(std::span<const std::byte> file) {
  uint64_t header_bytes = 0;
  if (file.size() > sizeof header_bytes)
    std::memcpy(&header_bytes, file.data(), sizeof header_bytes);
  if (header_bytes == 0 || header_bytes > kMaxHeaderBytes ||
      file[sizeof header_bytes] != std::byte{'{'}) {
    throw std::runtime_error(
        "not a safetensors file (faftrack-convert makes one from a checkpoint)");
  }
  file = file.subspan(sizeof header_bytes);
  if (header_bytes > file.size())
    throw std::runtime_error("the file is cut short inside its header");
  const auto* const text = reinterpret_cast<const char*>(file.data());
  const std::span<const std::byte> data = file.subspan(header_bytes);

  Safetensors parsed;
  try {
    const auto header = nlohmann::json::parse(text, text + header_bytes);
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") {
        entry.get_to(parsed.metadata);
      } else {
        parsed.tensors[name] = parse_tensor(name, entry, data);
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error("the header is damaged: " + quoted(error.what()));
  }
  check_tiling(parsed, data);
  return parsed;
}

}  // namespace faf::weights
