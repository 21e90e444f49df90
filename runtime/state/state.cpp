// The public calls that save and restore targets.
#include "faf/state.h"

#include <algorithm>
#include <cstring>

#include "runtime/arguments.h"
#include "runtime/builtin_models.h"
#include "runtime/parameter_rows.h"
#include "runtime/replace_file.h"
#include "runtime/state/state_file.h"
#include "runtime/tracker_parts.h"

namespace faf {
namespace {

using runtime::LearnedArray;
using runtime::StateFile;
using weights::naming;
using weights::refuse;
using Block = std::vector<std::byte>;

std::string name_of(const std::filesystem::path& path) { return "state " + path.string(); }

void check_parameters(const Parameters& saved, const Parameters& own) {
  for (const runtime::ParameterRow& row : runtime::parameters_of(own.tracker)) {
    if (!row.binding || saved.get(row.name) == own.get(row.name)) continue;
    refuse("it was saved with {} at {:g}, but the tracker has {:g}", row.name, saved.get(row.name),
           own.get(row.name));
  }
}

// Where in a target's block each of the array's stored rows lies.
std::vector<size_t> row_offsets(const LearnedArray& array, const Block& block) {
  if (array.slots == 0) return {array.offset};
  std::vector<size_t> offsets;
  for (int slot = 0; slot < array.slots; ++slot) {
    float weight = 0;
    std::memcpy(&weight, &block[array.weights_offset + slot * sizeof weight], sizeof weight);
    if (!(weight >= 0 && weight <= 2)) refuse("a sample's weight, {}, is out of range", weight);
    if (weight > 0) offsets.push_back(array.offset + slot * array.row_bytes());
  }
  return offsets;
}

void put(Block& block, size_t offset, std::span<const std::byte> bytes) {
  block.resize(std::max(block.size(), offset + bytes.size()));
  std::ranges::copy(bytes, &block[offset]);
}

// Each block ends with the last sample in use.
std::vector<Block> blocks_of(const StateFile& file, const runtime::Algorithm& algorithm) {
  std::vector<Block> blocks;
  for (ops::TargetState target : file.targets()) {
    target.redetection.sweeps =
        std::min(target.redetection.sweeps, algorithm.parameters().max_sweeps);
    put(blocks.emplace_back(), 0, std::as_bytes(std::span(&target, 1)));
  }
  for (const LearnedArray& array : algorithm.learned_arrays()) {
    weights::Shape shape = array.row_shape;
    shape.insert(shape.begin(), 0);
    for (const Block& block : blocks) shape.front() += std::ssize(row_offsets(array, block));
    std::span<const std::byte> rows = file.tensor(array.name, array.type, shape);
    for (Block& block : blocks) {
      for (const size_t offset : row_offsets(array, block)) {
        put(block, offset, rows.first(array.row_bytes()));
        rows = rows.subspan(array.row_bytes());
      }
    }
  }
  return blocks;
}

// Of the architecture and the tensors, in whatever order the file has them.
std::string fingerprint_of(const weights::ModelFile& model) {
  const auto text = [](const std::string& value) { return std::as_bytes(std::span(value)); };
  uint32_t sum = runtime::checksum(text(model.entry("architecture")));
  for (const auto& [name, tensor] : model.tensors())
    sum = runtime::checksum(tensor.bytes, runtime::checksum(text(name), sum));
  return faf::format("{:08x}", sum);
}

}  // namespace

const std::string& Model::fingerprint() const {
  std::call_once(content_->hashed, [&] { content_->fingerprint = fingerprint_of(content_->file); });
  return content_->fingerprint;
}

std::optional<Model> Model::builtin_of(const State& state) {
  return runtime::builtin_model(state.parameters().tracker, state.file_->model_fingerprint());
}

Model Model::resuming(const State& state) const {
  const bool is_builtin = content_ == named(std::string(state.parameters().tracker)).content_;
  return is_builtin ? builtin_of(state).value_or(*this) : *this;
}

State State::load(const std::filesystem::path& path) {
  const std::string name = name_of(path);
  return State(
      naming(name, [&] { return std::make_shared<StateFile>(StateFile::read(path), name); }));
}

State State::from_bytes(std::span<const std::byte> bytes) {
  const std::string name = "state";
  return State(naming(
      name, [&] { return std::make_shared<StateFile>(Block(bytes.begin(), bytes.end()), name); }));
}

void State::write(const std::filesystem::path& path) const {
  naming("cannot write " + name_of(path), [&] { runtime::replace_file(path, bytes()); });
}

std::span<const std::byte> State::bytes() const { return file_->bytes(); }
int State::targets() const { return static_cast<int>(file_->targets().size()); }
Parameters State::parameters() const { return file_->parameters(); }
std::string State::note() const { return file_->note(); }

State Tracker::save(std::span<const int> targets, std::string_view note) const {
  if (targets.empty() || targets.size() > kMaxTargets)
    runtime::reject("a state holds from 1 to {} targets, not {}", kMaxTargets, targets.size());
  const runtime::Algorithm& algorithm = *parts_->algorithm;
  runtime::StateWriter writer(parts_->model.fingerprint(), algorithm.parameters());
  for (const int target : targets) {
    parts_->video_of(target);
    const Block block = algorithm.save(target);
    ops::TargetState scalars = {};
    std::memcpy(&scalars, block.data(), sizeof scalars);
    writer.add_scalars(scalars);
    for (const LearnedArray& array : algorithm.learned_arrays()) {
      for (const size_t offset : row_offsets(array, block))
        writer.add_row(array.name, array.type, array.row_shape,
                       {&block[offset], array.row_bytes()});
    }
  }
  return State(std::make_shared<StateFile>(writer.finish(note), "state"));
}

State Tracker::save(int target) const { return save({&target, 1}); }

std::vector<int> Tracker::restore(const State& state, int video) {
  const StateFile& file = *state.file_;
  runtime::Algorithm& algorithm = *parts_->algorithm;
  parts_->require_room(state.targets(), video);
  const std::vector<Block> blocks = naming(file.name(), [&] {
    if (file.model_fingerprint() != parts_->model.fingerprint()) {
      refuse("it was saved with another model: its fingerprint is {}, not {}",
             weights::quoted(file.model_fingerprint()),
             weights::quoted(parts_->model.fingerprint()));
    }
    check_parameters(file.parameters(), algorithm.parameters());
    return blocks_of(file, algorithm);
  });
  std::vector<int> targets(blocks.size());
  for (size_t i = 0; i < blocks.size(); ++i) {
    targets[i] = parts_->lowest_free_slot();
    algorithm.restore(targets[i], video, blocks[i]);
  }
  return targets;
}

}  // namespace faf
