// Each public kernel is a plan of one op, on a back end of its own.
#include "faf/kernels.h"

#include <algorithm>

#include "runtime/arguments.h"
#include "runtime/devices.h"
#include "runtime/kernel_arguments.h"

namespace faf::kernels {
namespace {

using runtime::check_range;
using runtime::reject;

constexpr size_t kMaxElements = size_t{1} << 28U;

void check_length(const char* what, size_t length, size_t expected) {
  if (length != expected) reject("{} has {} elements, but must have {}", what, length, expected);
}

void check_shape(const Shape& shape, int count) {
  check_range("a map's height", shape.height, 1, kMaxSide);
  check_range("a map's width", shape.width, 1, kMaxSide);
  check_range("the number of channels", shape.channels, ops::kRowMultiple, kMaxChannels);
  if (shape.elements() * count > kMaxElements)
    reject("an array of {} elements is over the limit of 2^28", shape.elements() * count);
}

Shape shape_of(const ops::Map& map) { return {map.height, map.width, map.channels}; }

template <class Parts, class... Arguments>
std::unique_ptr<Parts, void (*)(Parts*)> make(const Arguments&... arguments) {
  return {new Parts(arguments...), [](Parts* parts) { delete parts; }};
}

// A back end, and the way to and from its maps, which hold halves on a GPU.
class Worker {
 public:
  explicit Worker(const Options& options)
      : pool_(runtime::thread_count(options.threads)),
        backend_(runtime::make_backend(options.device, options.exact_cpu, pool_)) {}

  runtime::Backend* operator->() const { return backend_.get(); }

  ops::Map allocate_map(const Shape& shape, int batch = 1) {
    check_shape(shape, batch);
    const size_t elements = batch * shape.elements();
    if (has_halves()) halves_.resize(std::max(halves_.size(), elements));
    return {backend_->allocate_bytes(elements * backend_->element_bytes()), shape.height,
            shape.width, shape.channels};
  }

  template <class Op>
  runtime::Program compile(const Op& op) {
    runtime::Plan plan;
    plan.add("kernel", op);
    return backend_->compile(plan);
  }

  template <class T>
  void put(void* to, std::span<T> values) {
    if (!values.empty()) backend_->copy_bytes(to, values.data(), values.size_bytes());
    backend_->wait();
  }

  template <class T>
  void get(std::span<T> values, const void* from) {
    put(values.data(), std::span(static_cast<const T*>(from), values.size()));
  }

  void put_map(const ops::Map& map, std::span<const float> values) {
    if (!has_halves()) return put(map.data, values);
    std::ranges::transform(values, halves_.begin(), ops::to_half);
    put(map.data, std::span(halves_).first(values.size()));
  }

  void get_map(std::span<float> values, const ops::Map& map) {
    if (!has_halves()) return get(values, map.data);
    const auto halves = std::span(halves_).first(values.size());
    get(halves, map.data);
    std::ranges::transform(halves, values.begin(), ops::to_float);
  }

 private:
  bool has_halves() const { return backend_->element_bytes() == sizeof(ops::Half); }

  ops::cpu::ThreadPool pool_;
  std::unique_ptr<runtime::Backend> backend_;
  std::vector<ops::Half> halves_;
};

}  // namespace

struct OctaveConvolution::Parts {
  Parts(const Layer& layer, const Options& options) : worker(options) {
    check_range("the batch", layer.batch, 1, kMaxTargets);
    check_range("the kernel's size", layer.size, 1, 5);
    check_range("the stride", layer.stride, 1, 2);
    op.batch = {layer.batch};
    op.relu = layer.relu;
    op.in = allocate(layer.height, layer.width, layer.inputs);
    op.out = allocate(ops::ceil_div(layer.height, layer.stride),
                      ops::ceil_div(layer.width, layer.stride), layer.outputs);
    op.kernel = {layer.size, layer.stride};
    pack("hh", layer.hh, ops::kHigh, ops::kHigh);
    pack("hl", layer.hl, ops::kHigh, ops::kLow);
    pack("lh", layer.lh, ops::kLow, ops::kHigh);
    pack("ll", layer.ll, ops::kLow, ops::kLow);
    const int outputs = layer.outputs.high + layer.outputs.low;
    if (!layer.bias.empty()) check_length("the bias", layer.bias.size(), outputs);
    float* const bias = worker->allocate<float>(outputs);
    worker.put(bias, layer.bias);
    op.bias = bias;
    program = worker.compile(op);
  }

  ops::Octaves allocate(int height, int width, Octaves<int> channels) {
    for (const int count : {channels.high, channels.low})
      ops::require_multiple("octave convolution", "channels", count);
    ops::Octaves maps = {worker.allocate_map({height, width, channels.high}, op.batch.size)};
    if (channels.low != 0)
      maps.low = worker.allocate_map({height / 2, width / 2, channels.low}, op.batch.size);
    return maps;
  }

  void pack(const char* name, std::span<const float> values, ops::Frequency from,
            ops::Frequency to) {
    const ops::ConvWeights weights = {values, op.out[to].channels, op.kernel.size,
                                      op.in[from].channels};
    check_length(name, values.size(),
                 weights.outputs * weights.size * weights.size * weights.inputs);
    if (!values.empty()) op.kernel.paths[from][to] = worker->pack(weights);
  }

  Worker worker;
  ops::OctaveConv op = {};
  runtime::Program program;
};

OctaveConvolution::OctaveConvolution(const Layer& layer, const Options& options)
    : parts_(make<Parts>(layer, options)) {}

Octaves<Shape> OctaveConvolution::input_shape() const {
  return {shape_of(parts_->op.in.high), shape_of(parts_->op.in.low)};
}

Octaves<Shape> OctaveConvolution::output_shape() const {
  return {shape_of(parts_->op.out.high), shape_of(parts_->op.out.low)};
}

void OctaveConvolution::run(Octaves<std::span<const float>> in, Octaves<std::span<float>> out) {
  auto& [worker, op, program] = *parts_;
  check_length("the high input", in.high.size(), op.batch.size * op.in.high.elements());
  check_length("the low input", in.low.size(), op.batch.size * op.in.low.elements());
  check_length("the high output", out.high.size(), op.batch.size * op.out.high.elements());
  check_length("the low output", out.low.size(), op.batch.size * op.out.low.elements());
  worker.put_map(op.in.high, in.high);
  worker.put_map(op.in.low, in.low);
  program();
  worker.get_map(out.high, op.out.high);
  worker.get_map(out.low, op.out.low);
}

struct RoiPooling::Parts {
  Parts(Shape map, int stride, int bins, int max_boxes, const Options& options) : worker(options) {
    check_range("the stride", stride, 1, kMaxSide);
    check_range("the number of bins", bins, 1, ops::PoolLevel::kMaxBins);
    check_range("max_boxes", max_boxes, 1, 16384);
    check_shape({bins, bins, map.channels}, max_boxes);
    level = {worker.allocate_map(map), stride, bins};
    level.pooled = {worker->allocate<float>(max_boxes * level.box_elements())};
    padded.resize(max_boxes);
    boxes = worker->allocate<ops::Box>(max_boxes);
    gradients = worker->allocate<ops::Box>(max_boxes);
    pool = worker.compile(
        ops::PrRoiPool{.batch = {}, .boxes = {boxes}, .box_count = max_boxes, .levels = {level}});
    gradient = worker.compile(ops::PrRoiGradient{.batch = {},
                                                 .boxes = {boxes},
                                                 .box_count = max_boxes,
                                                 .levels = {level},
                                                 .gradients = {gradients}});
  }

  // The plans always take max_boxes. An empty box reads no cells.
  void put(std::span<const float> map, std::span<const Box> given, size_t pooled_length) {
    check_length("the map", map.size(), level.map.elements());
    if (given.size() > padded.size())
      reject("there are {} boxes, but max_boxes is {}", given.size(), padded.size());
    check_length("the pooled array", pooled_length, given.size() * level.box_elements());
    std::fill(std::ranges::copy(given, padded.begin()).out, padded.end(), Box{});
    worker.put(boxes, std::span(padded));
    worker.put_map(level.map, map);
  }

  Worker worker;
  ops::PoolLevel level;
  std::vector<Box> padded;
  ops::Box* boxes;
  ops::Box* gradients;
  runtime::Program pool, gradient;
};

RoiPooling::RoiPooling(Shape map, int stride, int bins, int max_boxes, const Options& options)
    : parts_(make<Parts>(map, stride, bins, max_boxes, options)) {}

void RoiPooling::pool(std::span<const float> map, std::span<const Box> boxes,
                      std::span<float> pooled) {
  parts_->put(map, boxes, pooled.size());
  parts_->pool();
  parts_->worker.get(pooled, parts_->level.pooled.first);
}

void RoiPooling::gradient(std::span<const float> map, std::span<const Box> boxes,
                          std::span<const float> by_pooled, std::span<Box> by_box) {
  check_length("by_box", by_box.size(), boxes.size());
  parts_->put(map, boxes, by_pooled.size());
  parts_->worker.put(parts_->level.pooled.first, by_pooled);
  parts_->gradient();
  parts_->worker.get(by_box, parts_->gradients);
}

struct BoxVoting::Parts {
  // The plan always takes the most boxes. One with a prediction of NaN has no vote.
  struct Inputs {
    Box boxes[ops::kMaxVoters];
    float predictions[ops::kMaxVoters * ops::kGaussianPredictions];
    float peak_score, max_aspect;
  };

  Parts(Rule rule, int score_side, const Options& options) : worker(options) {
    check_range("score_side", score_side, 0, kMaxSide);
    inputs = worker->allocate<Inputs>(1);
    scores = worker->allocate<float>(score_side * score_side);
    op = {.batch = {},
          .boxes = {reinterpret_cast<const ops::Box*>(inputs->boxes)},
          .box_count = ops::kMaxVoters,
          .predictions = {inputs->predictions},
          .predictions_per_box = predictions_per_box(rule),
          .rule = to_op(rule),
          .scores = {scores},
          .side = score_side,
          .peak_score = {&inputs->peak_score},
          .max_aspect = {&inputs->max_aspect},
          .winner = {worker->allocate<ops::Box>(1)}};
    program = worker.compile(op);
  }

  Worker worker;
  Inputs* inputs;
  float* scores;
  ops::VoteBoxes op = {};
  runtime::Program program;
};

BoxVoting::BoxVoting(Rule rule, int score_side, const Options& options)
    : parts_(make<Parts>(rule, score_side, options)) {}

std::optional<Box> BoxVoting::vote(std::span<const Box> boxes, std::span<const float> predictions,
                                   std::span<const float> scores, float max_aspect) {
  const ops::VoteBoxes& op = parts_->op;
  ops::require(boxes.size() <= ops::kMaxVoters, "box voting", "it takes up to {} boxes, not {}",
               ops::kMaxVoters, boxes.size());
  check_length("predictions", predictions.size(), boxes.size() * op.predictions_per_box);
  check_length("scores", scores.size(), op.side * op.side);
  Parts::Inputs inputs = {{}, {}, scores.empty() ? 0 : std::ranges::max(scores), max_aspect};
  std::ranges::copy(boxes, inputs.boxes);
  std::fill(std::ranges::copy(predictions, inputs.predictions).out, std::end(inputs.predictions),
            NAN);
  parts_->worker.put(parts_->inputs, std::span(&inputs, 1));
  parts_->worker.put(parts_->scores, scores);
  parts_->program();
  Box winner = {};
  parts_->worker.get(std::span(&winner, 1), op.winner.first);
  return winner.w > 0 ? std::optional(winner) : std::nullopt;
}

}  // namespace faf::kernels
