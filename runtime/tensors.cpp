// Checks a caller's tensors, and runs the op on the queue's device.
#include "faf/tensors.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "kernels/cpu/context.h"
#include "runtime/arguments.h"
#include "runtime/backends/stream.h"
#include "runtime/devices.h"
#include "runtime/kernel_arguments.h"

namespace faf::kernels {

using runtime::check_range;
using runtime::reject;

struct Queue::Threads {
  explicit Threads(int count) : pool(count), context(pool) {}

  ops::cpu::ThreadPool pool;
  ops::cpu::Context context;
};

Queue Queue::cpu(int threads) {
  Queue queue;
  queue.threads_ = std::make_shared<Threads>(runtime::thread_count(threads));
  return queue;
}

Queue Queue::cuda(int index, void* stream) {
  // Describing the GPUs takes far longer than a launch.
  static std::mutex mutex;
  static std::set<int> usable;
  const std::scoped_lock lock(mutex);
  if (!usable.contains(index)) runtime::usable_gpu(index);
  usable.insert(index);
  Queue queue;
  queue.gpu_ = index;
  queue.stream_ = stream;
  return queue;
}

void Queue::wait() const {
  if (!threads_) runtime::wait_for(gpu_, stream_);
}

class Runner {
 public:
  static bool is_cpu(const Queue& queue) { return queue.threads_ != nullptr; }

  template <class Op, class... Workspace>
  static void run(const Queue& queue, const Op& op, Workspace&... workspace) {
    if (is_cpu(queue)) return ops::run(op, queue.threads_->context, workspace...);
    runtime::enqueue(op, queue.gpu_, queue.stream_, &workspace...);
  }
};

namespace {

// The kernels count elements in ints, and a grid's last block runs past the end.
constexpr int64_t kMaxElements = (int64_t{1} << 31U) - (1 << 24U);

std::string text(const Tensor::Sizes& shape) {
  return faf::format("({}, {}, {}, {})", shape[0], shape[1], shape[2], shape[3]);
}

void check_size(const char* name, const Tensor::Sizes& shape, int channel_multiple = 1) {
  double elements = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape.at(i) < 0) reject("{} has the shape {}", name, text(shape));
    const double multiple = i == 1 ? channel_multiple : 1;
    elements *= std::max(std::ceil(static_cast<double>(shape.at(i)) / multiple) * multiple, 1.0);
  }
  if (elements > kMaxElements)
    reject("{} has the shape {}, which is over the limit of 2.1e9 elements", name, text(shape));
}

ops::Strided strided(const char* name, const Tensor& tensor, bool takes_halves) {
  check_size(name, tensor.shape);
  const auto size = [&](int axis) { return static_cast<int>(tensor.shape.at(axis)); };
  const auto [image_step, channel_step, y_step, x_step] = tensor.strides;
  const ops::Strided view = {
      tensor.data, size(0),      size(1), size(2), size(3),
      image_step,  channel_step, y_step,  x_step,  tensor.element == Tensor::Element::kHalf};
  if (view.halves && !takes_halves) reject("{} holds halves, but must hold floats", name);
  if (view.elements() > 0 && view.data == nullptr) reject("{} is null", name);
  return view;
}

void check_shape(const char* name, const Tensor& tensor, const Tensor::Sizes& expected) {
  if (tensor.shape != expected)
    reject("{} has the shape {}, but must have {}", name, text(tensor.shape), text(expected));
}

void run_pooling(const Queue& queue, ops::RoiPool::Pass pass, const Tensor& map, const float* rois,
                 float scale, const Tensor& pooled, float* by_rois = nullptr) {
  ops::RoiPool op = {pass, strided("the map", map, false), rois, scale,
                     strided("the pooled tensor", pooled, false)};
  op.by_rois = by_rois;
  const auto [count, channels, down, across] = pooled.shape;
  check_shape("the pooled tensor", pooled, {count, map.shape[1], down, across});
  if (std::min(down, across) < 1) reject("there must be bins, not {} x {}", down, across);
  if (!(scale > 0 && scale < INFINITY)) reject("the scale is {}, but must be positive", scale);
  if (count > 0 && (rois == nullptr || (pass == ops::RoiPool::kRoiGradient && by_rois == nullptr)))
    reject("the rois or their gradient are null");
  Runner::run(queue, op);
}

// The shapes that follow from the high input's and from the kernels'.
void check_shapes(const OctaveTensors& layer) {
  const auto [images, inputs, height, width] = layer.in.high.shape;
  const int64_t outputs = layer.hh.shape[0];
  const int64_t size = layer.hh.shape[2];
  const int64_t low_inputs = std::max(layer.in.low.shape[1], layer.lh.shape[1]);
  const int64_t low_outputs = std::max(layer.out.low.shape[1], layer.hl.shape[0]);
  check_range("the stride", layer.stride, 1, 2);
  if (size != 1 && size != 3 && size != 5) reject("the kernel's size is {}, not 1, 3 or 5", size);
  if (std::min({inputs, outputs, height, width}) < 1 ||
      std::max({inputs, outputs, low_inputs, low_outputs}) > kMaxChannels) {
    reject(
        "a layer needs cells, and 1 to {} channels at a frequency, not {} x {} cells and "
        "{} + {} to {} + {} channels",
        kMaxChannels, height, width, inputs, low_inputs, outputs, low_outputs);
  }
  const int multiple = low_outputs > 0 ? 2 * layer.stride : low_inputs > 0 ? 2 : 1;
  if (height % multiple != 0 || width % multiple != 0) {
    reject("the high input is {} x {}, but its sides must be multiples of {}", height, width,
           multiple);
  }
  const auto check = [&](const char* name, const Tensor& tensor, const Tensor::Sizes& expected) {
    if (expected[1] > 0 || tensor.shape[1] > 0) check_shape(name, tensor, expected);
    check_size(name, expected, ops::kRowMultiple);
  };
  const auto check_path = [&](const char* name, const Tensor& path, int64_t from, int64_t to) {
    check(name, path, {to, to > 0 ? from : 0, size, size});
  };
  const int64_t down = (height + layer.stride - 1) / layer.stride;
  const int64_t across = (width + layer.stride - 1) / layer.stride;
  check("the high input", layer.in.high, layer.in.high.shape);
  check("the low input", layer.in.low, {images, low_inputs, height / 2, width / 2});
  check_path("hh", layer.hh, inputs, outputs);
  check_path("hl", layer.hl, inputs, low_outputs);
  check_path("lh", layer.lh, low_inputs, outputs);
  check_path("ll", layer.ll, low_inputs, low_outputs);
  check("the high output", layer.out.high, {images, outputs, down, across});
  check("the low output", layer.out.low, {images, low_outputs, down / 2, across / 2});
}

// Returns the bytes that it took from the workspace.
size_t run_layer(const Queue& queue, const OctaveTensors& layer, ops::Workspace workspace) {
  const auto view = [&](const char* name, const Tensor& tensor) {
    return strided(name, tensor, !Runner::is_cpu(queue));
  };
  const ops::OctaveLayer op = {
      {view("the high input", layer.in.high), view("the low input", layer.in.low)},
      {{view("hh", layer.hh), view("hl", layer.hl)}, {view("lh", layer.lh), view("ll", layer.ll)}},
      {view("the high output", layer.out.high), view("the low output", layer.out.low)},
      layer.stride,
      layer.bias,
      layer.relu};
  check_shapes(layer);
  for (const ops::Strided& map : {op.in[ops::kLow], op.out[ops::kHigh], op.out[ops::kLow]}) {
    if (map.channels > 0 && map.halves != op.in[ops::kHigh].halves)
      reject("a layer's maps must all hold floats, or all halves");
  }
  if (op.in[ops::kHigh].images > 0) Runner::run(queue, op, workspace);
  return workspace.bytes();
}

}  // namespace

void prroi_pool(const Queue& queue, const Tensor& map, const float* rois, float scale,
                const Tensor& pooled) {
  run_pooling(queue, ops::RoiPool::kPool, map, rois, scale, pooled);
}

void prroi_map_gradient(const Queue& queue, const Tensor& by_map, const float* rois, float scale,
                        const Tensor& by_pooled) {
  run_pooling(queue, ops::RoiPool::kMapGradient, by_map, rois, scale, by_pooled);
}

void prroi_roi_gradient(const Queue& queue, const Tensor& map, const float* rois, float scale,
                        const Tensor& by_pooled, float* by_rois) {
  run_pooling(queue, ops::RoiPool::kRoiGradient, map, rois, scale, by_pooled, by_rois);
}

size_t workspace_bytes(const Queue& queue, const OctaveTensors& layer) {
  return run_layer(queue, layer, ops::Workspace());
}

void octave_conv(const Queue& queue, const OctaveTensors& layer, void* workspace, size_t bytes) {
  const size_t needed = workspace_bytes(queue, layer);
  if (workspace == nullptr || bytes < needed)
    reject("the workspace has {} bytes, but needs {}", workspace == nullptr ? 0 : bytes, needed);
  run_layer(queue, layer, ops::Workspace(workspace));
}

void vote_boxes(const Queue& queue, const Votes& votes) {
  check_range("the number of objects", votes.objects, 0, 1 << 24);
  check_range("score_side", votes.score_side, 0, kMaxSide);
  const int width = predictions_per_box(votes.rule);
  const size_t count = votes.boxes_each;
  const ops::VoteBoxes vote = {
      .batch = {votes.objects},
      .boxes = ops::packed(reinterpret_cast<const ops::Box*>(votes.boxes), count),
      .box_count = votes.boxes_each,
      .predictions = ops::packed(votes.predictions, count * width),
      .predictions_per_box = width,
      .rule = to_op(votes.rule),
      .scores = ops::packed(votes.scores, votes.score_side * votes.score_side),
      .side = votes.score_side,
      .peak_score = {},
      .max_aspect = {},
      .winner = ops::packed(reinterpret_cast<ops::Box*>(votes.winners), 1)};
  ops::check(vote);
  if (votes.objects == 0) return;
  if (!vote.boxes || !vote.predictions || !vote.winner || (vote.side > 0 && !vote.scores))
    reject("the boxes, predictions, scores or winners are null");
  Runner::run(queue, ops::VoteBatch{vote, votes.max_aspect});
}

}  // namespace faf::kernels
