#include "weights/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

namespace faf::weights {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kMaxHeaderBytes = 1U << 20U;

struct TypeName {
  std::string_view name;
  size_t bytes;
};
// In the order of Tensor::Type.
constexpr TypeName kTypes[] = {{"F16", 2}, {"F32", 4}, {"I32", 4}, {"U8", 1}, {"U64", 8}};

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

// A file starts with the length of its header, and then that JSON object.
constexpr size_t kOpeningBytes = sizeof(uint64_t) + 1;

// Enough to tell what a failed download left in the file's place.
constexpr size_t kTellingBytes = 64;

void refuse_failed_download(std::span<const std::byte> file) {
  if (file.empty()) refuse("cut short: the file is empty");
  std::string_view text(reinterpret_cast<const char*>(file.data()),
                        std::min(file.size(), kTellingBytes));
  // A header's length has zeros in it.
  if (text.find('\0') != std::string::npos) return;
  text.remove_prefix(std::min(text.find_first_not_of("\xef\xbb\xbf \t\r\n"), text.size()));
  if (text.starts_with('<')) refuse("it is a web page, as a failed download leaves; get it again");
  if (text.starts_with("version https://git-lfs"))
    refuse("it is a Git LFS pointer; `git lfs pull` gets the file itself");
}

uint64_t header_length(std::span<const std::byte> file, const char* foreign) {
  refuse_failed_download(file);
  if (file.size() < kOpeningBytes) refuse("cut short, or {}", foreign);
  uint64_t length = 0;
  std::memcpy(&length, file.data(), sizeof length);
  if (length == 0 || file[sizeof length] != std::byte{'{'} || length > UINT32_MAX)
    throw std::runtime_error(foreign);
  if (length > kMaxHeaderBytes) refuse("its header is over the limit of 1 MB");
  return length;
}

[[noreturn]] void refuse_tensor(const std::string& name, const std::string& cause) {
  refuse("tensor {} {}", quoted(name), cause);
}

uint64_t whole_number(const std::string& name, const nlohmann::json& value) {
  if (!value.is_number_unsigned())
    refuse_tensor(name, "has a size or offset that is not a whole number");
  return value.get<uint64_t>();
}

Tensor parse_tensor(const std::string& name, const nlohmann::json& entry,
                    std::span<const std::byte> data) {
  const auto type = entry.at("dtype").get<std::string>();
  const TypeName* const known = std::ranges::find(kTypes, type, &TypeName::name);
  if (known == std::end(kTypes))
    refuse_tensor(name, faf::format("has type {}, which is not supported", quoted(type)));
  const uint64_t begin = whole_number(name, entry.at("data_offsets").at(0));
  const uint64_t end = whole_number(name, entry.at("data_offsets").at(1));
  if (begin > end) refuse_tensor(name, "ends before it begins");
  if (end > data.size())
    refuse_tensor(name, "lies past the end of the file, which may be cut short");

  Tensor tensor = {static_cast<Tensor::Type>(known - kTypes), {}, data.subspan(begin, end - begin)};
  uint64_t bytes = known->bytes;
  for (const auto& value : entry.at("shape")) {
    const uint64_t size = whole_number(name, value);
    if (size == 0 || size > data.size() / bytes)
      refuse_tensor(name, "has a shape that does not match its bytes");
    bytes *= size;
    tensor.shape.push_back(static_cast<int64_t>(size));
  }
  if (bytes != tensor.bytes.size())
    refuse_tensor(name, "has a shape that does not match its bytes");
  return tensor;
}

// The format requires the tensors to tile the data exactly.
void check_tiling(const Safetensors& file, std::span<const std::byte> data) {
  std::vector<std::pair<const std::byte*, std::string>> starts;
  for (const auto& [name, tensor] : file.tensors) starts.emplace_back(tensor.bytes.data(), name);
  std::sort(starts.begin(), starts.end());
  const std::byte* next = data.data();
  for (const auto& [start, name] : starts) {
    if (start != next) refuse_tensor(name, "overlaps the one before it or leaves a gap");
    next += file.tensors.at(name).bytes.size();
  }
  if (next != data.data() + data.size()) refuse("stray bytes follow the last tensor");
}

}  // namespace

std::string quoted(const std::string& text) {
  return nlohmann::json(text.substr(0, 80))
      .dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

size_t element_bytes(Tensor::Type type) { return kTypes[static_cast<int>(type)].bytes; }

std::vector<std::byte> read_safetensors(const std::filesystem::path& path, int max_megabytes,
                                        const char* foreign) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw std::runtime_error(error.message());
  if (size > static_cast<uintmax_t>(max_megabytes) << 20U)
    refuse("it is over the limit of {} MB", max_megabytes);
  std::ifstream stream(path, std::ios::binary);
  const auto first = [&](uintmax_t count) {
    std::vector<std::byte> bytes(count);
    if (!stream.seekg(0).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
      refuse("it cannot be read");
    return bytes;
  };
  header_length(first(std::min<uintmax_t>(size, kTellingBytes)), foreign);
  return first(size);
}

Safetensors parse_safetensors(std::span<const std::byte> file, const char* foreign) {
  const uint64_t header_bytes = header_length(file, foreign);
  file = file.subspan(sizeof header_bytes);
  if (header_bytes > file.size()) refuse("the file is cut short inside its header");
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
    refuse("the header is damaged: {}", quoted(error.what()));
  }
  check_tiling(parsed, data);
  return parsed;
}

const Tensor& expect_tensor(const Safetensors& file, const std::string& name, const Shape& shape) {
  const auto found = file.tensors.find(name);
  if (found == file.tensors.end()) refuse_tensor(name, "is missing");
  if (found->second.shape != shape)
    refuse_tensor(name,
                  faf::format("has shape {}, not {}", text(found->second.shape), text(shape)));
  return found->second;
}

const std::string& expect_entry(const Safetensors& file, const std::string& key,
                                const char* foreign) {
  const auto found = file.metadata.find(key);
  if (found == file.metadata.end()) refuse("{}: its metadata has no {}", foreign, quoted(key));
  return found->second;
}

void check_version(const std::string& version, int newest) {
  for (int known = 1; known <= newest; ++known) {
    if (version == std::to_string(known)) return;
  }
  refuse("it has format version {}, but this release reads up to {}", quoted(version), newest);
}

void check_finite(const std::string& name, const Tensor& tensor) {
  if ((tensor.type == Tensor::Type::kF16 && has_full_exponent<uint16_t>(tensor.bytes, 0x7c00)) ||
      (tensor.type == Tensor::Type::kF32 && has_full_exponent<uint32_t>(tensor.bytes, 0x7f800000)))
    refuse_tensor(name, "holds NaN or infinity");
}

std::vector<std::byte> write_safetensors(const std::map<std::string, std::string>& metadata,
                                         std::vector<std::pair<std::string, Tensor>> tensors) {
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& named) { return element_bytes(named.second.type); });
  nlohmann::json entries = {{"__metadata__", metadata}};
  size_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    entries[name] = {{"dtype", kTypes[static_cast<int>(tensor.type)].name},
                     {"shape", tensor.shape},
                     {"data_offsets", {end, end + tensor.bytes.size()}}};
    end += tensor.bytes.size();
  }
  std::string header = entries.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t length = header.size();

  std::vector<std::byte> file(sizeof length + length + end);
  std::byte* next = std::ranges::copy(std::as_bytes(std::span(&length, 1)), file.data()).out;
  next = std::ranges::copy(std::as_bytes(std::span(header)), next).out;
  for (const auto& [name, tensor] : tensors) next = std::ranges::copy(tensor.bytes, next).out;
  return file;
}

}  // namespace faf::weights
