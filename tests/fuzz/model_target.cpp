// The safetensors container and the model's schema. The first byte picks a built-in model to lay
// the rest over, or else the rest is the whole file.
#include <numeric>

#include "runtime/trackers/kinds.h"
#include "tests/fuzz/overlay.h"
#include "tests/fuzz/target.h"

namespace faf::fuzz {
namespace {

Overlay& overlay(bool histogram) {
  static Overlay both[] = {Overlay(weights::builtin_faf_model()),
                           Overlay(weights::builtin_histogram_model())};
  return both[histogram ? 1 : 0];
}

std::vector<std::string> seeds() {
  std::vector<std::string> seeds = {'f' + overlay(false).seed(), 'h' + overlay(true).seed()};
  const std::byte zeros[12] = {};
  for (const auto model : {weights::builtin_faf_model(), weights::builtin_histogram_model()}) {
    const std::vector<std::byte> file =
        weights::write_safetensors(weights::parse_safetensors(model).metadata,
                                   {{"a", {weights::Tensor::Type::kF16, {2, 3}, zeros}},
                                    {"b", {weights::Tensor::Type::kF32, {3}, zeros}}});
    seeds.push_back('w' + std::string(reinterpret_cast<const char*>(file.data()), file.size()));
  }
  return seeds;
}

bool run_container(std::span<const std::byte> bytes) {
  const auto file = attempt<std::runtime_error>([&] { return weights::parse_safetensors(bytes); });
  if (!file) return false;
  for (const auto& [name, tensor] : file->tensors) {
    const size_t start = tensor.bytes.data() - bytes.data();
    require(start <= bytes.size() && tensor.bytes.size() <= bytes.size() - start,
            "a tensor lies inside the file");
    const auto count =
        std::reduce(tensor.shape.begin(), tensor.shape.end(), 1UL, std::multiplies());
    require(tensor.bytes.size() == count * element_bytes(tensor.type), "its bytes fit its shape");
  }
  const auto schema =
      attempt<std::runtime_error>([&] { return runtime::schema_of(weights::ModelFile(bytes)); });
  if (!schema) return false;
  for (const auto& [name, shape] : *schema)
    require(std::ranges::min(shape) > 0, "no layer is empty");
  return true;
}

bool run(const std::string& input) {
  if (input.empty()) return false;
  const std::string_view rest = std::string_view(input).substr(1);
  if (input[0] != 'f' && input[0] != 'h') return run_container(std::as_bytes(std::span(rest)));
  const std::span<const std::byte> bytes = overlay(input[0] == 'h').apply(rest);
  const auto load = [&] {
    runtime::check_model(weights::ModelFile(bytes));
    return true;
  };
  return attempt<std::runtime_error>(load).has_value();
}

const bool kAdded = add_target("model", {seeds, run, 2000});

}  // namespace
}  // namespace faf::fuzz
