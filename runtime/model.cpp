#include "runtime/builtin_models.h"
#include "runtime/fork_barrier.h"
#include "runtime/model_content.h"
#include "runtime/trackers/kinds.h"

namespace faf {
namespace {

// No path has a null character.
std::string retired_name(size_t place) { return faf::format("{}retired {}", '\0', place); }

std::span<const std::byte> builtin_bytes(const std::string& name) {
  if (const runtime::TrackerKind* const kind = runtime::find_kind(name))
    return kind->builtin_model();
  const std::vector<std::span<const std::byte>> retired = weights::retired_models();
  for (size_t place = 0; place < retired.size(); ++place) {
    if (name == retired_name(place)) return retired[place];
  }
  return {};
}

}  // namespace

std::optional<Model> runtime::builtin_model(std::string_view tracker,
                                            const std::string& fingerprint) {
  Model model = Model::named(std::string(tracker));
  for (size_t place = 0; model.fingerprint() != fingerprint; ++place) {
    if (place == weights::retired_models().size()) return std::nullopt;
    model = Model::named(retired_name(place));
  }
  return model;
}

Model::Model(weights::ModelFile file) : content_(std::make_shared<Content>(std::move(file))) {
  runtime::check_model(content_->file);
}

Model Model::builtin() { return named("faf"); }

Model Model::builtin_histogram() { return named("histogram"); }

Model Model::load(const std::filesystem::path& path) {
  return weights::naming("model " + path.string(),
                         [&] { return Model(weights::ModelFile::read(path)); });
}

Model Model::named(const std::string& name) {
  const std::span<const std::byte> bytes = builtin_bytes(name);
  if (bytes.empty()) return load(name);
  const runtime::ForkBarrier barrier;
  // A process checks a built-in model, and lays out its weights, only once.
  static std::mutex mutex;
  static std::map<std::string, Model> loaded;
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(name)) loaded.emplace(name, Model(weights::ModelFile(bytes)));
  return loaded.at(name);
}

std::vector<std::string> Model::builtin_names() {
  std::vector<std::string> names;
  for (const runtime::TrackerKind* const kind : runtime::tracker_kinds())
    names.emplace_back(kind->name);
  return names;
}

Parameters Model::parameters() const { return runtime::parameters_of(content_->file); }

std::string Model::description() const {
  const weights::ModelFile& file = content_->file;
  size_t count = 0;
  for (const auto& [name, tensor] : file.tensors())
    count += tensor.bytes.size() / element_bytes(tensor.type);
  const runtime::TrackerKind& kind = runtime::kind_in_file(file.entry("tracker"));
  weights::Schema unused;
  return faf::format("{}, format {}, {}, {} weights, preset {}", kind.title,
                     file.entry("format_version"), kind.describe_network({file, unused}), count,
                     file.entry("preset"));
}

}  // namespace faf
