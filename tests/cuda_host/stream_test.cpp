// What the kernels of faf/tensors.h ask of CUDA.
#include <cuda_runtime.h>
#include <doctest/doctest.h>

#include "faf/tensors.h"
#include "runtime/backends/cuda/handles.h"
#include "tests/simt/machine.h"

namespace faf::kernels {
namespace {

using Calls = std::vector<std::string>;

// The kernels do not run here, so all tensors can share this.
alignas(16) float memory[4] = {};

OctaveTensors layer_of(Tensor (*format)(void*, const Tensor::Sizes&, Tensor::Element),
                       Tensor::Element element) {
  const Octaves<Tensor> maps = {format(memory, {1, 128, 200, 304}, element),
                                format(memory, {1, 128, 100, 152}, element)};
  const Tensor path = format(memory, {128, 128, 3, 3}, element);
  return {maps, maps, path, path, path, path, 1, memory};
}

TEST_CASE("kernels on tensors only enqueue, and on the stream that they are given") {
  simt::card = {.runs_kernels = false};
  const runtime::Stream stream = runtime::make_stream();
  const Queue queue = Queue::cuda(0, stream.get());
  const OctaveTensors floats = layer_of(Tensor::contiguous, Tensor::Element::kFloat);
  const OctaveTensors halves = layer_of(Tensor::channels_last, Tensor::Element::kHalf);
  const Tensor pooled = Tensor::contiguous(memory, {512, 128, 7, 7});
  Box box = {};
  // A captured kernel does not count as launched, and one on any other stream would.
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal) == cudaSuccess);
  simt::record = {};

  const size_t bytes = workspace_bytes(queue, floats);
  CHECK(simt::record.calls.empty());
  prroi_pool(queue, floats.in.high, memory, 1, pooled);
  prroi_map_gradient(queue, floats.in.high, memory, 1, pooled);
  prroi_roi_gradient(queue, floats.in.high, memory, 1, pooled, memory);
  vote_boxes(queue, {BoxVoting::Rule::kBestThree, 70000, 1, &box, memory, &box});
  CHECK(simt::record.calls == Calls(5, "kernel"));

  // These maps are used in place. That leaves the weights, the pooled map and the convolution.
  simt::record.calls.clear();
  octave_conv(queue, halves, memory, bytes);
  CHECK(simt::record.calls == Calls{"kernel", "clear", "kernel", "kernel"});
  CHECK(workspace_bytes(queue, halves) < size_t{6} << 20U);

  octave_conv(queue, floats, memory, bytes);
  for (const std::string& call : simt::record.calls) CHECK((call == "kernel" || call == "clear"));
  CHECK(simt::record.kernels.empty());
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  CHECK_THROWS_WITH(Queue::cuda(5, nullptr), "cannot use cuda:5: the last GPU is cuda:0");
  simt::card = {};
}

}  // namespace
}  // namespace faf::kernels
