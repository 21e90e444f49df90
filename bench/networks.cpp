// Whole networks on the default crop. Their features are checked against the float CPU path's.
#include <cstring>
#include <nlohmann/json.hpp>

#include "bench/bench.h"
#include "bench/roofline.h"
#include "runtime/nets/faf_net.h"
#include "runtime/trackers/kinds.h"
#include "tests/cases/cases.h"

namespace faf::bench {
namespace {

using weights::ModelFile;

// The built-in model's heads on a plain ResNet-18, with random weights.
std::vector<std::byte> plain_model_bytes() {
  const weights::Safetensors builtin = weights::parse_safetensors(weights::builtin_faf_model());
  auto metadata = builtin.metadata;
  auto architecture = nlohmann::json::parse(metadata["architecture"]);
  architecture["alphas"] = {0, 0, 0};
  for (const char* const field : {"stem", "blocks", "neck"}) architecture.erase(field);
  metadata["architecture"] = architecture.dump();
  const std::vector<std::byte> bare = weights::write_safetensors(metadata, {});
  std::map<std::string, std::vector<float>> values;
  std::vector<std::pair<std::string, weights::Tensor>> tensors;
  ops::Random random = {1};
  for (const auto& [name, shape] : runtime::schema_of(ModelFile(bare))) {
    const auto inputs = std::reduce(shape.begin() + 1, shape.end(), 1L, std::multiplies());
    std::vector<float>& own = values[name];
    own.resize(shape[0] * inputs);
    for (float& value : own) value = 3 * random.centred() / std::sqrt(static_cast<float>(inputs));
    tensors.push_back({name, {weights::Tensor::Type::kF32, shape, std::as_bytes(std::span(own))}});
  }
  return weights::write_safetensors(metadata, tensors);
}

struct Network {
  std::string name;
  bool plain;
  int batch;
  bool with_iou_maps = false;
  int threads = 1;
  bool focused = false;
};

// Returns the map of the last target's features.
ops::Map build(const Network& network, int batch, runtime::Backend& backend, runtime::Plan& plan) {
  static const std::vector<std::byte> plain = plain_model_bytes();
  const ModelFile model(network.plain ? std::as_bytes(std::span(plain))
                                      : weights::builtin_faf_model());
  const runtime::LayerLoader loader(model, backend);
  runtime::MapPool pool(backend);
  const runtime::Builder builder = {plan, backend, pool, {batch}};

  constexpr int kNoiseSide = 40;
  std::vector<uint8_t> noise(3 * kNoiseSide * kNoiseSide);
  ops::Random random = {2};
  for (uint8_t& level : noise) level = random.next();
  const ops::Frame frame = {backend.upload(noise), kNoiseSide, kNoiseSide,
                            3 * kNoiseSide,        3,          {0, 1, 2}};
  runtime::Plan cropping;
  const runtime::Activation image = runtime::Builder{cropping, backend, pool, {batch}}.crop(
      {backend.upload(std::vector{frame})},
      {backend.upload(std::vector{ops::Window{{{0, 0}, {0.15F, 0}, {0, 0.15F}}}})}, cases::kCrop,
      model.pixels());
  cases::run_once(backend, cropping);

  const runtime::FafNet net(loader);
  const runtime::FafNet::Maps maps = net.append(builder, image);
  // What the proposals around a square target, and their climbing, can reach at most.
  const float side = 1.55F * cases::kCrop / cases::kUsual.search_factor;
  const ops::Box* const focus = network.focused
                                    ? backend.upload(std::vector{ops::Box::around(
                                          ops::crop_middle(cases::kCrop), {side, side})})
                                    : nullptr;
  if (network.with_iou_maps) net.iou.append_test_maps(builder, maps.backbone, {focus});
  cases::run_once(backend, plan);
  ops::Map last = maps.classifier.maps.high;
  last.data =
      static_cast<std::byte*>(last.data) + backend.element_bytes() * (batch - 1) * last.elements();
  return last;
}

double flops_of(const runtime::Op& op) {
  if (const auto* const stem = std::get_if<ops::Stem>(&op))
    return 2.0 * 4 * stem->out.elements() * ops::Stem::kSize * ops::Stem::kSize *
           ops::Stem::kInputs;
  double flops = 0;
  for (const ops::Frequency to : {ops::kHigh, ops::kLow}) {
    const ops::ConvSum sum = lower(std::get<ops::OctaveConv>(op), to);
    for (const ops::ConvTerm& term : std::span(sum.terms).first(sum.term_count))
      flops += (term.upsampled ? 0.5 : 2) * sum.out.elements() * term.size * term.size *
               term.in.channels;
  }
  return flops;
}

void time_network(benchmark::State& state, runtime::Backend& backend, const Network& network) {
  ops::cpu::ThreadPool pool(1);
  const auto host = runtime::make_cpu_backend(pool, ops::cpu::ConvArithmetic::kFloat);
  runtime::Plan on_host;
  runtime::Plan plan;
  const double error =
      cases::relative_error(cases::read_map(backend, build(network, network.batch, backend, plan)),
                            cases::read_map(*host, build(network, 1, *host, on_host)));
  if (!(error < (backend.name().ends_with("int8)") ? 0.1 : 0.02)))
    throw std::runtime_error(faf::format("the features are off by {}", error));
  time_plan(state, backend, plan);
  if (network.focused) return;
  double flops = 0;
  for (const runtime::Step& step : plan.steps()) flops += network.batch * flops_of(step.op);
  state.counters.insert(
      {{kFlops, flops}, {kLeastSeconds, least_seconds(backend, flops, 0) / network.threads}});
}

auto adder(const Network& network) {
  return [=](const std::string& device, const BackendSource& backend) {
    add("network/" + network.name, device, [=](benchmark::State& state) {
      time_network(state, *backend(), network);
    })->Iterations(10);
  };
}

}  // namespace

void add_networks() {
  for (const int threads : {1, 2}) {
    for_each_cpu_backend(threads, true, adder({"whole maps", false, 1, true, threads}));
    for_each_cpu_backend(threads, true,
                         adder({"IoU maps under the boxes", false, 1, true, threads, true}));
  }
  for (const int batch : {1, 64}) {
    const std::string suffix = ", batch " + std::to_string(batch);
    for_each_gpu_backend(true, adder({"octave backbone" + suffix, false, batch}));
    for_each_gpu_backend(true, adder({"plain backbone" + suffix, true, batch}));
  }
}

}  // namespace faf::bench
