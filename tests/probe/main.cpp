// Runs the networks op by op and writes every layer's output, for the comparison with PyTorch.
//
// Usage: probe MODEL float|int8|cuda SIDE FOLDER
// FOLDER holds raw floats: `reference` and `test` ([SIDE, SIDE, 4]), and `boxes` (the reference's
// first).
#include <algorithm>
#include <cstring>
#include <iostream>

#include "runtime/backends/backends.h"
#include "runtime/nets/faf_net.h"
#include "runtime/nets/histogram_net.h"
#include "runtime/trackers/kinds.h"
#include "tests/cases/rig.h"
#include "tools/io/file.h"

namespace faf::runtime {
namespace {

class Probe {
 public:
  Probe(Backend& backend, std::filesystem::path folder)
      : backend_(backend), folder_(std::move(folder)) {}

  std::vector<float> read(const std::string& name) const {
    const std::string bytes = io::read_file(folder_ / name);
    std::vector<float> values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  Activation image(const std::string& name, int side) const {
    const std::vector<float> values = read(name);
    std::vector<ops::Half> halves(values.size());
    std::ranges::transform(values, halves.begin(), ops::to_half);
    void* const data = backend_.element_bytes() == 2 ? static_cast<void*>(backend_.upload(halves))
                                                     : backend_.upload(values);
    return {{{data, side, side, ops::kImageChannels}}, nullptr};
  }

  void write(const std::string& name, const float* device, int count) const {
    std::vector<float> values(count);
    backend_.download(values.data(), device, count);
    write(name, values);
  }

  void write(const std::string& name, const ops::Half* device, int count) const {
    std::vector<ops::Half> halves(count);
    backend_.download(halves.data(), device, count);
    std::vector<float> values(count);
    std::ranges::transform(halves, values.begin(), ops::to_float);
    write(name, values);
  }

  // Maps share memory, so each is written as soon as it is made. Under a focus, most of the IoU
  // predictor's maps is never made.
  void run(const Plan& plan, const std::string& prefix, bool focused) const {
    for (const Step& step : plan.steps()) {
      Plan single;
      single.add(step);
      cases::run_once(backend_, single);
      ops::Octaves out = {};
      if (const auto* const conv = std::get_if<ops::OctaveConv>(&step.op)) out = conv->out;
      if (const auto* const stem = std::get_if<ops::Stem>(&step.op)) out = {stem->out};
      for (const ops::Frequency frequency : {ops::kHigh, ops::kLow}) {
        if (!out[frequency] || (focused && step.name.starts_with("iou."))) continue;
        const cases::Values values = cases::read_map(backend_, out[frequency]);
        write(prefix + step.name + (frequency == ops::kHigh ? ".high" : ".low"),
              {values.begin(), values.end()});
      }
    }
  }

 private:
  void write(const std::string& name, const std::vector<float>& values) const {
    std::ofstream(folder_ / (name + ".out"), std::ios::binary)
        .write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * 4);
  }

  Backend& backend_;
  std::filesystem::path folder_;
};

// The test image's roots, and their responses to the middle of the reference.
void run_histograms(const weights::ModelFile& model, Backend& backend, int side,
                    const Probe& probe) {
  const LayerLoader loader(model, backend);
  const HistogramNet net(loader);
  const ops::SampleShape shape = net.grid(side).shape;
  MapPool pool(backend);
  Plan plan;
  const Builder builder = {plan, backend, pool, {}};
  const auto taps = builder.allocate<float>(shape.filter_elements());
  const auto responses = builder.allocate<float>(ops::Resemble::response_count(shape.side));
  const ops::Box middle = ops::Box::around(ops::crop_middle(side), {24, 24});
  plan.add("", ops::BlendTemplate{{},
                                  net.grid(side),
                                  net.append(builder, probe.image("reference", side)).roots,
                                  {backend.upload(std::vector{middle})},
                                  net.weights(),
                                  1,
                                  taps});
  const auto roots = net.append(builder, probe.image("test", side)).roots;
  plan.add("", ops::Resemble{{}, shape, roots, taps, responses});
  cases::run_once(backend, plan);
  probe.write("roots", roots[0], shape.elements());
  probe.write("responses", responses[0], ops::Resemble::response_count(shape.side));
}

void run(const weights::ModelFile& model, Backend& backend, int side, const Probe& probe) {
  check_model(model);
  if (model.entry("tracker") == kHistogramKind.name)
    return run_histograms(model, backend, side, probe);
  const LayerLoader loader(model, backend);
  const FafNet net(loader);
  const IouNet& iou_net = net.iou;
  const std::vector<float> box_values = probe.read("boxes");
  auto* const boxes = reinterpret_cast<ops::Box*>(backend.upload(box_values));
  const int count = static_cast<int>(box_values.size()) / 4 - 1;
  const Levels<int> sizes = iou_net.modulation_sizes();
  const Levels<ops::PerTarget<float>> modulation = {backend.allocate_each<float>(1, sizes[0]),
                                                    backend.allocate_each<float>(1, sizes[1])};
  MapPool pool(backend);

  Plan reference;
  const Builder first = {reference, backend, pool, {}};
  iou_net.append_reference(first, net.backbone.append(first, probe.image("reference", side)),
                           {boxes}, modulation);
  probe.run(reference, "reference.", true);
  probe.write("modulation8", modulation[0][0], sizes[0]);
  probe.write("modulation16", modulation[1][0], sizes[1]);

  Plan test;
  const Builder later = {test, backend, pool, {}};
  const Features features = net.append(later, probe.image("test", side)).backbone;
  const auto embeddings = net.identity.append(later, features, {boxes + 1}, count);
  const ops::RefineBoxes refine =
      iou_net.append_test(later, features, modulation, {{boxes + 1}, count, {}}, {1, 0, false});
  probe.run(test, "test.", false);
  const ops::DenseLayer& predictor = refine.predict.layers[0];
  probe.write("predictions", predictor.out[0], count * predictor.outputs);
  if (embeddings) probe.write("embeddings", embeddings[0], count * ops::Appearance::kEmbedding);
  probe.write("box_gradients", &refine.climb.gradients[0]->x, count * 4);
}

}  // namespace
}  // namespace faf::runtime

int main(int argc, char** argv) {
  using namespace faf;
  try {
    if (argc != 5) throw std::invalid_argument("usage: probe MODEL float|int8|cuda SIDE FOLDER");
    const std::string device = argv[2];
    ops::cpu::ThreadPool threads(2);
    const auto arithmetic =
        device == "int8" ? ops::cpu::ConvArithmetic::kInt8 : ops::cpu::ConvArithmetic::kFloat;
    const auto backend = device == "cuda" ? runtime::make_cuda_backend(0)
                                          : runtime::make_cpu_backend(threads, arithmetic);
    runtime::run(weights::ModelFile::read(argv[1]), *backend, std::stoi(argv[3]),
                 {*backend, argv[4]});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
