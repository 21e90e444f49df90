#include "kernels/tensor/cpu_passes.h"

namespace faf::ops::cpu {
namespace {

// The layer as lower() takes it. A term's map and weights then point to the layer's tensors.
OctaveConv outline(const OctaveLayer& op) {
  const auto map = [](const Strided& tensor) {
    return tensor.channels > 0 ? Map{const_cast<Strided*>(&tensor)} : Map{};
  };
  OctaveConv conv = {.batch = {},
                     .in = {map(op.in[kHigh]), map(op.in[kLow])},
                     .kernel = {op.size(), op.stride},
                     .out = {map(op.out[kHigh]), map(op.out[kLow])}};
  for (const Frequency from : {kHigh, kLow}) {
    for (const Frequency to : {kHigh, kLow}) {
      if (op.has_path(from, to)) conv.kernel.paths[from][to] = &op.weights[from][to];
    }
  }
  return conv;
}

void add_slices(const ConvTerm& term, ConvPass& pass) {
  const auto* const in = static_cast<const Strided*>(term.in.data);
  // A panel of a slice's kernels should stay near the core.
  const int most = term.size == 1 ? 128 : 64;
  for (int first = 0; first < in->channels; first += most) {
    pass.slices.push_back({in, static_cast<const Strided*>(term.weights), term.pool, first,
                           std::min(most, in->channels - first)});
  }
  pass.stride = term.stride;
}

Strided coarse_map(const Strided& out, Workspace& workspace) {
  const int cell = ceil_div(out.channels, kWidestPanel) * kWidestPanel;
  return Strided::dense(workspace.take<float>(size_t{1} * out.images * (out.cells() / 4) * cell),
                        out.images, out.channels, out.height / 2, out.width / 2, cell);
}

}  // namespace

std::vector<ConvPass> passes_of(const OctaveLayer& op, Workspace& workspace) {
  std::vector<ConvPass> passes;
  for (const Frequency to : {kHigh, kLow}) {
    const ConvSum sum = lower(outline(op), to);
    ConvPass pass = {{}, op.size(), 1, op.out[to], {}, op.bias_of(to), op.relu};
    for (int i = 0; i < sum.term_count; ++i) {
      const ConvTerm& term = sum.terms.at(i);
      if (term.upsampled) {
        pass.coarse = coarse_map(pass.out, workspace);
        passes.push_back({{}, op.size(), 1, pass.coarse});
      }
      add_slices(term, term.upsampled ? passes.back() : pass);
    }
    if (sum.out) passes.push_back(pass);
  }
  return passes;
}

Chunks::Chunks(const Strided& out, int tile_side, int most_tiles)
    : columns_(ceil_div(out.width, tile_side), most_tiles),
      rows_(ceil_div(out.height, tile_side), most_tiles / columns_.longest()),
      images_(out.images, most_tiles / columns_.longest() / rows_.longest()) {}

Chunk Chunks::operator[](int index) const {
  const int column = index % columns_.parts;
  const int row = index / columns_.parts % rows_.parts;
  const int image = index / columns_.parts / rows_.parts;
  return {
      images_.start(image),
      images_.start(image + 1),
      {columns_.start(column), rows_.start(row), columns_.start(column + 1), rows_.start(row + 1)}};
}

}  // namespace faf::ops::cpu
