#include "runtime/state/state_file.h"

#include <zlib.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "runtime/arguments.h"
#include "runtime/parameter_rows.h"
#include "runtime/state/scalars.h"
#include "runtime/trackers/kinds.h"

namespace faf::runtime {
namespace {

using weights::quoted;
using weights::refuse;
using Type = weights::Tensor::Type;

constexpr const char* kFormatKey = "faftrack_state";
constexpr int kFormat = 2;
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
  return weights::expect_entry(file_, key, kNotAState);
}

void StateFile::check_container() const {
  weights::check_version(entry(kFormatKey), kFormat);
  const uint32_t expected = checksum(bytes().first(bytes_.size() - kChecksumBytes));
  if (std::memcmp(&expected, bytes().last(kChecksumBytes).data(), kChecksumBytes) != 0)
    refuse("its checksum is wrong, so it was altered or damaged");
  for (const auto& [name, tensor] : file_.tensors) weights::check_finite(name, tensor);
}

// A parameter that the state lacks was added since, and one that the table lacks was removed.
Parameters StateFile::read_parameters() const {
  const TrackerKind& kind = kind_in_file(entry("tracker"));
  Parameters parameters = {.tracker = kind.name};
  try {
    const auto values = nlohmann::json::parse(entry("parameters"));
    for (const ParameterRow& row : parameters_of(parameters.tracker))
      parameters.set(row.name, values.value(std::string(row.name), double{row.implied}));
  } catch (const nlohmann::json::exception& error) {
    refuse("its parameters are unreadable: {}", quoted(error.what()));
  } catch (const std::invalid_argument& error) {
    refuse("its parameter {}", error.what());
  }
  return parameters;
}

std::vector<ops::TargetState> StateFile::read_targets() const {
  const auto frames = file_.tensors.find("frame");
  const size_t count =
      frames == file_.tensors.end() ? 0 : frames->second.bytes.size() / sizeof(int);
  if (count < 1 || count > kMaxTargets)
    refuse("it must hold from 1 to {} targets, not {}", kMaxTargets, count);
  std::vector<ops::TargetState> targets(count);
  for (size_t i = 0; i < count; ++i) {
    const auto read = [&]<class T>(const std::string& name, T& value, T low, T high,
                                   std::optional<std::type_identity_t<T>> implied = {}) {
      if (implied && !file_.tensors.contains(name)) {
        value = *implied;
        return;
      }
      const auto column = tensor(name, type_of(value), {std::ssize(targets)});
      std::memcpy(&value, &column[i * sizeof value], sizeof value);
      if (value < low || value > high)
        refuse("tensor {} holds {}, which is out of range", quoted(name), value);
    };
    for_each_scalar(targets[i], parameters_, read);
    complete_scalars(targets[i]);
    // Format 1 has none of these, and tracks without them.
    for_each_appearance(targets[i].appearance, [&](const std::string& name, std::span<float> row) {
      if (!file_.tensors.contains(name)) return;
      const auto rows = tensor(name, Type::kF32, {std::ssize(targets), std::ssize(row)});
      std::memcpy(row.data(), &rows[i * row.size_bytes()], row.size_bytes());
    });
  }
  return targets;
}

std::span<const std::byte> StateFile::tensor(const std::string& name, Type type,
                                             const weights::Shape& shape) const {
  const weights::Tensor& found = weights::expect_tensor(file_, name, shape);
  if (found.type != type) refuse("tensor {} has the wrong type", quoted(name));
  return found.bytes;
}

std::string StateFile::note() const {
  const auto found = file_.tensors.find("note");
  if (found == file_.tensors.end()) return {};
  return {reinterpret_cast<const char*>(found->second.bytes.data()), found->second.bytes.size()};
}

void StateWriter::add_scalars(ops::TargetState target) {
  for_each_scalar(target, parameters_, [&](const std::string& name, auto value, auto...) {
    add_row(name, type_of(value), {}, std::as_bytes(std::span(&value, 1)));
  });
  for_each_appearance(target.appearance, [&](const std::string& name, std::span<float> row) {
    add_row(name, Type::kF32, {std::ssize(row)}, std::as_bytes(row));
  });
}

void StateWriter::add_row(const std::string& name, Type type, const weights::Shape& shape,
                          std::span<const std::byte> row) {
  // The note and the header have a megabyte each.
  total_bytes_ += row.size();
  if (total_bytes_ > size_t{kMaxMegabytes - 2} << 20U)
    reject("the state would be over the limit of {} MB; save fewer targets", kMaxMegabytes);
  const auto [at, is_new] = tensors_.try_emplace(name, Rows{type, shape, {}});
  Rows& rows = at->second;
  if (is_new) rows.shape.insert(rows.shape.begin(), 0);
  ++rows.shape.front();
  rows.bytes.insert(rows.bytes.end(), row.begin(), row.end());
}

std::vector<std::byte> StateWriter::finish(std::string_view note) const {
  if (note.size() > kMaxNoteBytes) reject("the note is over the limit of 1 MB");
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
      weights::write_safetensors({{kFormatKey, std::to_string(kFormat)},
                                  {"tracker", std::string(parameters_.tracker)},
                                  {"model", model_fingerprint_},
                                  {"parameters", values.dump()}},
                                 std::move(tensors));
  const size_t summed = bytes.size() - kChecksumBytes;
  const uint32_t sum = checksum({bytes.data(), summed});
  std::memcpy(&bytes[summed], &sum, kChecksumBytes);
  return bytes;
}

}  // namespace faf::runtime
