#include <sstream>

#include "runtime/model_content.h"

namespace faf {
namespace {

bool knows_preset(const weights::Architecture& architecture) {
  try {
    return Parameters::preset(architecture.preset).for_histograms ==
           architecture.histogram.has_value();
  } catch (const std::invalid_argument&) {
    return false;
  }
}

}  // namespace

Model::Model(weights::ModelFile file) : content_(std::make_shared<Content>(std::move(file))) {
  if (!knows_preset(content_->file.architecture())) {
    throw std::runtime_error("it names the unknown preset " +
                             weights::quoted(content_->file.architecture().preset));
  }
}

Model Model::builtin() {
  static const Model model{weights::ModelFile(weights::builtin_faf_model())};
  return model;
}

Model Model::builtin_histogram() {
  static const Model model{weights::ModelFile(weights::builtin_histogram_model())};
  return model;
}

Model Model::load(const std::filesystem::path& path) {
  try {
    return Model(weights::ModelFile::read(path));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("model " + path.string() + ": " + error.what());
  }
}

Model Model::named(const std::string& name) {
  if (name == "faf") return builtin();
  return name == "histogram" ? builtin_histogram() : load(name);
}

Parameters Model::parameters() const {
  return Parameters::preset(content_->file.architecture().preset);
}

std::string Model::description() const {
  int64_t count = 0;
  for (const auto& [name, tensor] : content_->file.tensors()) {
    int64_t elements = 1;
    for (const int64_t size : tensor.shape) elements *= size;
    count += elements;
  }
  const weights::Architecture& a = content_->file.architecture();
  std::ostringstream text;
  text << (a.histogram ? "histogram" : "FAF") << ", format " << weights::kFormatVersion << ", ";
  if (a.histogram && a.histogram->alexnet) {
    text << "AlexNet, ";
  } else {
    text << "ResNet-18 with octave shares " << a.alphas[0] << '/' << a.alphas[1] << '/'
         << a.alphas[2] << ", ";
  }
  if (a.histogram) {
    text << a.histogram->codewords << " codewords, ";
  } else {
    text << "IoU maps of " << a.test8 << " and " << a.test16 << " channels, ";
  }
  text << count << " weights, preset " << a.preset;
  return text.str();
}

}  // namespace faf
