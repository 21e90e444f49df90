// Tensors arrive as addresses, which faftrack.ops vouches for. So nothing links to PyTorch, and a
// call costs no DLPack export.
#include "tools/python/bindings/kernels.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>

#include <bit>

#include "faf/tensors.h"
#include "tools/python/bindings/gil.h"

namespace faf::python {
namespace {

namespace nb = nanobind;
using namespace kernels;

using Address = uintptr_t;
// The GPU's index and stream, or -1 and the CPU's threads.
using Place = std::tuple<int, Address>;
// The address, shape and strides, and whether it holds halves.
using Description = std::tuple<Address, Tensor::Sizes, Tensor::Sizes, bool>;
// The two inputs, the two outputs, and hh, hl, lh and ll.
using LayerTensors = std::array<Description, 8>;

template <class T>
T* pointer(Address address) {
  return std::bit_cast<T*>(address);
}

Tensor to_tensor(const Description& description) {
  const auto& [address, shape, strides, halves] = description;
  return {pointer<void>(address), shape, strides,
          halves ? Tensor::Element::kHalf : Tensor::Element::kFloat};
}

// Each calling thread keeps its workers from call to call.
class CpuQueue {
 public:
  CpuQueue() = default;
  CpuQueue(const CpuQueue&) = delete;
  CpuQueue& operator=(const CpuQueue&) = delete;
  ~CpuQueue() { drop(); }

  const Queue& with(int threads) {
    if (!queue_ || threads != threads_ || getpid() != process_) {
      drop();
      queue_ = std::make_unique<Queue>(Queue::cpu(threads));
      threads_ = threads;
      process_ = getpid();
    }
    return *queue_;
  }

 private:
  // A forked child, such as a DataLoader's worker, has no threads to join.
  void drop() {
    if (getpid() != process_) (void)queue_.release();
    queue_.reset();
  }

  std::unique_ptr<Queue> queue_;
  int threads_ = 0;
  pid_t process_ = 0;
};

Queue to_queue(const Place& place) {
  const auto [gpu, detail] = place;
  if (gpu >= 0) return Queue::cuda(gpu, pointer<void>(detail));
  constexpr Address kMostThreads = 256;
  thread_local CpuQueue kept;
  return kept.with(static_cast<int>(std::min(detail, kMostThreads)));
}

OctaveTensors to_layer(const LayerTensors& tensors, int stride, Address bias) {
  const auto at = [&](int index) { return to_tensor(tensors.at(index)); };
  return {{at(0), at(1)}, {at(2), at(3)}, at(4), at(5), at(6), at(7), stride, pointer<float>(bias)};
}

template <auto kKernel, class... Outputs>
void pooling(const Place& place, const Description& map, Address rois, float scale,
             const Description& pooled, Outputs... outputs) {
  kKernel(to_queue(place), to_tensor(map), pointer<float>(rois), scale, to_tensor(pooled),
          pointer<float>(outputs)...);
}

size_t octave_workspace(const Place& place, const LayerTensors& tensors, int stride, Address bias) {
  return workspace_bytes(to_queue(place), to_layer(tensors, stride, bias));
}

void octave(const Place& place, const LayerTensors& tensors, int stride, Address bias,
            Address workspace, size_t bytes) {
  octave_conv(to_queue(place), to_layer(tensors, stride, bias), pointer<void>(workspace), bytes);
}

// The addresses are of the boxes, the predictions, the winners and the scores.
void vote(const Place& place, int rule, int objects, int boxes_each,
          const std::array<Address, 4>& arrays, int score_side, float max_aspect) {
  vote_boxes(to_queue(place),
             {static_cast<BoxVoting::Rule>(rule), objects, boxes_each, pointer<Box>(arrays[0]),
              pointer<float>(arrays[1]), pointer<Box>(arrays[2]), pointer<float>(arrays[3]),
              score_side, max_aspect});
}

}  // namespace

void bind_kernels(nb::module_& module) {
  const nb::call_guard<WithoutGil> released;
  module.def("prroi_pool", pooling<prroi_pool>, released);
  module.def("prroi_map_gradient", pooling<prroi_map_gradient>, released);
  module.def("prroi_roi_gradient", pooling<prroi_roi_gradient, Address>, released);
  module.def("octave_workspace", octave_workspace, released);
  module.def("octave_conv", octave, released);
  module.def("vote_boxes", vote, released);
}

}  // namespace faf::python
