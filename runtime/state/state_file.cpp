#include "runtime/state/state_file.h"

#include <zlib.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "faf/tracker.h"
#include "runtime/state/scalars.h"

namespace faf::runtime {
namespace {

using weights::quoted;
using Type = weights::Tensor::Type;

constexpr const char* kFormatKey = "faftrack_state";
constexpr const char* kFormat = "1";
constexpr const char* kNotAState = "not a faftrack state";
constexpr int kMaxMegabytes = 4096;
constexpr size_t kMaxNoteBytes = 1U << 20U;
constexpr size_t kChecksumBytes = 4;

constexpr Type type_of(float /*value*/) { return Type::kF32; }
constexpr Type type_of(int /*value*/) { return Type::kI32; }
constexpr Type type_of(uint64_t /*value*/) { return Type::kU64; }

}  // namespace

uint32_t checksum(std::span<const std::byte> bytes, uint32_t so_far) {
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::vector<std::byte> StateFile::read(const std::filesystem::path& path) {
  return weights::read_safetensors(path, kMaxMegabytes, kNotAState);
}

StateFile::StateFile(std::vector<std::byte> bytes, std::string name)
    : bytes_(std::move(bytes)),
      name_(std::move(name)),
      file_(weights::parse_safetensors(bytes_, kNotAState)) {
  check_container();
  parameters_ = read_parameters();
  targets_ = read_targets();
}

const std::string& StateFile::entry(const std::string& key) const {
  const auto found = file_.metadata.find(key);
  if (found != file_.metadata.end()) return found->second;
  throw std::runtime_error(std::string(kNotAState) + ": its metadata has no " + quoted(key));
}

void StateFile::check_container() const {
  if (entry(kFormatKey) != kFormat) {
    throw std::runtime_error("it has format version " + quoted(entry(kFormatKey)) +
                             ", but this release reads " + kFormat);
  }
  const uint32_t expected = checksum(bytes().first(bytes_.size() - kChecksumBytes));
  if (std::memcmp(&expected, bytes().last(kChecksumBytes).data(), kChecksumBytes) != 0)
    throw std::runtime_error("its checksum is wrong, so it was altered or damaged");
  for (const auto& [name, tensor] : file_.tensors) weights::check_finite(name, tensor);
}

Parameters StateFile::read_parameters() const {
  const std::string& tracker = entry("tracker");
  if (tracker != "faf" && tracker != "histogram")
    throw std::runtime_error("it is for the unknown tracker " + quoted(tracker));
  Parameters parameters = {.for_histograms = tracker == "histogram"};
  try {
    auto values = nlohmann::json::parse(entry("parameters"));
    for (const auto& [name, unused] : parameters.values())
      parameters.set(name, values.at(std::string(name)));
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error("its parameters are unreadable: " + quoted(error.what()));
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(std::string("its parameter ") + error.what());
  }
  return parameters;
}

std::vector<ops::TargetState> StateFile::read_targets() const {
  const auto frames = file_.tensors.find("frame");
  const size_t count =
      frames == file_.tensors.end() ? 0 : frames->second.bytes.size() / sizeof(int);
  if (count < 1 || count > kMaxTargets)
    throw std::runtime_error("it must hold from 1 to " + std::to_string(kMaxTargets) + " targets");
  std::vector<ops::TargetState> targets(count);
  for (size_t i = 0; i < count; ++i) {
    const auto read = [&]<class T>(const std::string& name, T& value, T low, T high) {
      const auto column = tensor(name, type_of(value), {std::ssize(targets)});
      std::memcpy(&value, &column[i * sizeof value], sizeof value);
      if (value < low || value > high) {
        throw std::runtime_error("tensor " + quoted(name) + " holds " + std::to_string(value) +
                                 ", which is out of range");
      }
    };
    for_each_scalar(targets[i], parameters_, read);
    complete_scalars(targets[i]);
  }
  return targets;
}

std::span<const std::byte> StateFile::tensor(const std::string& name, Type type,
                                             const weights::Shape& shape) const {
  const weights::Tensor& found = weights::expect_tensor(file_, name, shape);
  if (found.type != type)
    throw std::runtime_error("tensor " + quoted(name) + " has the wrong type");
  return found.bytes;
}

std::string StateFile::note() const {
  const auto found = file_.tensors.find("note");
  if (found == file_.tensors.end()) return {};
  return {reinterpret_cast<const char*>(found->second.bytes.data()), found->second.bytes.size()};
}

void StateWriter::add_scalars(ops::TargetState target) {
  for_each_scalar(target, parameters_, [&](const std::string& name, auto value, auto, auto) {
    add_row(name, type_of(value), {}, std::as_bytes(std::span(&value, 1)));
  });
}

void StateWriter::add_row(const std::string& name, Type type, const weights::Shape& shape,
                          std::span<const std::byte> row) {
  // The note and the header have a megabyte each.
  total_bytes_ += row.size();
  if (total_bytes_ > size_t{kMaxMegabytes - 2} << 20U)
    throw std::invalid_argument("the state would be over the limit of 4096 MB; save fewer targets");
  const auto [at, is_new] = tensors_.try_emplace(name, Rows{type, shape, {}});
  Rows& rows = at->second;
  if (is_new) rows.shape.insert(rows.shape.begin(), 0);
  ++rows.shape.front();
  rows.bytes.insert(rows.bytes.end(), row.begin(), row.end());
}

std::vector<std::byte> StateWriter::finish(std::string_view note) const {
  if (note.size() > kMaxNoteBytes)
    throw std::invalid_argument("the note is over the limit of 1 MB");
  std::vector<std::pair<std::string, weights::Tensor>> tensors;
  for (const auto& [name, rows] : tensors_)
    tensors.push_back({name, {rows.type, rows.shape, rows.bytes}});
  if (!note.empty())
    tensors.push_back({"note", {Type::kU8, {std::ssize(note)}, std::as_bytes(std::span(note))}});
  const std::byte room[kChecksumBytes] = {};
  tensors.push_back({"checksum", {Type::kU8, {kChecksumBytes}, room}});

  nlohmann::json values;
  for (const auto& [name, value] : parameters_.values()) values[std::string(name)] = value;
  std::vector<std::byte> bytes =
      weights::write_safetensors({{kFormatKey, kFormat},
                                  {"tracker", parameters_.for_histograms ? "histogram" : "faf"},
                                  {"model", model_fingerprint_},
                                  {"parameters", values.dump()}},
                                 std::move(tensors));
  const size_t summed = bytes.size() - kChecksumBytes;
  const uint32_t sum = checksum({bytes.data(), summed});
  std::memcpy(&bytes[summed], &sum, kChecksumBytes);
  return bytes;
}

}  // namespace faf::runtime
