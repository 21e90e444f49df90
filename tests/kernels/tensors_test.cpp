// The kernels of faf/tensors.h against the references, on every instruction set and on CUDA.
#include "faf/tensors.h"

#include <hwy/targets.h>

#include <numeric>

#include "tests/cases/rig.h"
#include "tests/devices.h"

namespace faf::kernels {
namespace {

using cases::relative_error;
using reference::Grid;
using reference::Values;
using Element = Tensor::Element;

// A tensor on the device, and the values that it started with as [image][y][x][channel].
struct Held {
  Tensor tensor;
  Values start;

  float* floats() const { return static_cast<float*>(tensor.data); }

  Grid grid(int image) const {
    const auto size = [&](int axis) { return static_cast<int>(tensor.shape.at(axis)); };
    Grid result = {size(2), size(3), size(1)};
    std::copy_n(start.begin() + image * std::ssize(result.values), result.values.size(),
                result.values.begin());
    return result;
  }
};

void append(Values& all, const Values& more) { all.insert(all.end(), more.begin(), more.end()); }

class Checks {
 public:
  Checks(bool on_gpu, bool channels_last)
      : on_gpu_(on_gpu),
        channels_last_(channels_last),
        memory_(on_gpu ? runtime::make_cuda_backend(0)
                       : runtime::make_cpu_backend(pool_, ops::cpu::ConvArithmetic::kFloat)),
        queue_(on_gpu ? Queue::cuda(0, nullptr) : Queue::cpu(2)) {}

  void pooling(int channels) {
    constexpr int kStride = 4;
    constexpr int kBins = 2;
    const std::vector<reference::Rect> boxes = {
        {3.25, 2.5, 20, 9}, {-6.5, 7, 19, 30}, {30.25, 9, 2.5, 3.5}};
    const std::vector<int> images = {1, 0, 1};
    Values fields;
    for (size_t i = 0; i < boxes.size(); ++i) {
      const auto [x, y, w, h] = boxes[i];
      append(fields, {1.0 * images[i], x, y, x + w, y + h});
    }
    const Held rois = hold({3, 5, 1, 1}, fields);
    const Held by_rois = draw({3, 5, 1, 1});
    const Held map = draw({2, channels, 5, 9});
    const Held by_map = draw(map.tensor.shape);
    const Held pooled = draw({3, channels, kBins, kBins});
    const Held upstream = draw(pooled.tensor.shape);
    const float scale = 1.0F / kStride;
    prroi_pool(queue_, map.tensor, rois.floats(), scale, pooled.tensor);
    prroi_map_gradient(queue_, by_map.tensor, rois.floats(), scale, upstream.tensor);
    prroi_roi_gradient(queue_, map.tensor, rois.floats(), scale, upstream.tensor, by_rois.floats());

    Values expected;
    Values slopes;
    Values spread(map.start.size());
    for (int i = 0; i < 3; ++i) {
      const Grid grid = map.grid(images[i]);
      const Values weights = upstream.grid(i).values;
      append(expected, reference::prroi_pool(grid, boxes[i], kStride, kBins));
      slopes.push_back(0);
      for (int edge = 0; edge < 4; ++edge) {
        const auto loss = [&](double moved) {
          reference::Rect box = boxes[i];
          box[edge] += moved;
          if (edge < 2) box[edge + 2] -= moved;
          const Values values = reference::prroi_pool(grid, box, kStride, kBins);
          return std::inner_product(values.begin(), values.end(), weights.begin(), 0.0);
        };
        slopes.push_back((loss(1e-4) - loss(-1e-4)) / 2e-4);
      }
      for (int cell = 0; cell < grid.height * grid.width; ++cell) {
        Grid impulse = {grid.height, grid.width, 1};
        impulse.values[cell] = 1;
        const Values shares = reference::prroi_pool(impulse, boxes[i], kStride, kBins);
        double* const sums = &spread[images[i] * grid.values.size() + cell * channels];
        for (size_t k = 0; k < weights.size(); ++k)
          sums[k % channels] += shares[k / channels] * weights[k];
      }
    }
    CHECK(relative_error(read(pooled), expected) < 1e-5);
    CHECK(relative_error(read(by_map), spread) < 1e-5);
    CHECK(relative_error(read(by_rois), slopes) < 1e-4);
  }

  void convolution(Octaves<int> inputs, Octaves<int> outputs, int size, int stride,
                   Element element = Element::kFloat) {
    INFO(inputs.high, " channels, size ", size, ", stride ", stride);
    const auto maps = [&](Octaves<int> channels, int shrink) {
      return Octaves<Held>{draw({2, channels.high, 8 / shrink, 12 / shrink}, element),
                           draw({2, channels.low, 4 / shrink, 6 / shrink}, element)};
    };
    const auto path = [&](int from, int to, Tensor& tensor) {
      if (from == 0 || to == 0) return reference::Kernel{};
      const Held weights = draw({to, from, size, size}, element);
      tensor = weights.tensor;
      return reference::Kernel{to, size, weights.start};
    };
    const Octaves<Held> in = maps(inputs, 1);
    const Octaves<Held> out = maps(outputs, stride);
    const Held bias = draw({1, outputs.high + outputs.low, 1, 1});
    OctaveTensors layer = {.in = {in.high.tensor, in.low.tensor},
                           .out = {out.high.tensor, out.low.tensor},
                           .hh = {},
                           .stride = stride,
                           .bias = bias.floats(),
                           .relu = true};
    const reference::OctaveLayer same = {
        path(inputs.high, outputs.high, layer.hh), path(inputs.high, outputs.low, layer.hl),
        path(inputs.low, outputs.high, layer.lh), path(inputs.low, outputs.low, layer.ll), stride};
    // It need not be aligned or clear.
    const size_t bytes = workspace_bytes(queue_, layer);
    uint8_t* const workspace = memory_->upload(std::vector<uint8_t>(bytes + 1, 0xff)) + 1;
    CHECK_THROWS_AS(octave_conv(queue_, layer, workspace, bytes - 1), std::invalid_argument);
    octave_conv(queue_, layer, workspace, bytes);

    Values expected[2];
    for (int image = 0; image < 2; ++image) {
      reference::Pair sums = {out.high.grid(image), out.low.grid(image)};
      for (int f = 0; f < 2; ++f) {
        for (size_t i = 0; i < sums[f].values.size(); ++i)
          sums[f].values[i] = bias.start[f * outputs.high + i % sums[f].channels];
      }
      reference::octave_conv({in.high.grid(image), in.low.grid(image)}, same, sums);
      for (int f = 0; f < 2; ++f) {
        reference::rectify(sums[f]);
        append(expected[f], sums[f].values);
      }
    }
    const double tolerance = on_gpu_ ? cases::kHalfTolerance : cases::kFloatTolerance;
    CHECK(relative_error(read(out.high), expected[0]) < tolerance);
    if (outputs.low > 0) CHECK(relative_error(read(out.low), expected[1]) < tolerance);
  }

  void voting() {
    constexpr int kObjects = 3;
    constexpr int kBoxes = 7;
    constexpr int kSide = 20;
    Values numbers;
    for (int i = 0; i < kObjects * kBoxes * 4; ++i) numbers.push_back(4 + i % 4 * 2 + next());
    const Held boxes = hold({kObjects * kBoxes, 4, 1, 1}, numbers);
    const Held predictions = draw({kObjects * kBoxes, 9, 1, 1});
    const Held scores = draw({kObjects, 1, kSide, kSide});
    const Held winners = draw({kObjects, 4, 1, 1});
    vote_boxes(queue_, {BoxVoting::Rule::kLearnedGaussians, kObjects, kBoxes,
                        static_cast<Box*>(boxes.tensor.data), predictions.floats(),
                        static_cast<Box*>(winners.tensor.data), scores.floats(), kSide, 6});
    Values expected;
    for (int object = 0; object < kObjects; ++object) {
      std::vector<reference::Rect> rects;
      std::vector<Values> rows;
      for (int i = object * kBoxes; i < (object + 1) * kBoxes; ++i) {
        std::ranges::copy(boxes.grid(i).values, rects.emplace_back().begin());
        rows.push_back(predictions.grid(i).values);
      }
      Grid relative = scores.grid(object);
      const double peak = std::ranges::max(relative.values);
      for (double& score : relative.values) score /= peak;
      std::ranges::copy(reference::vote(rects, rows, relative, 6), std::back_inserter(expected));
    }
    CHECK(relative_error(read(winners), expected) < 1e-5);
  }

  void all() {
    pooling(3);
    // Only whole vectors of channels can coalesce, as the monitor demands of large loads.
    // test_ops.py takes the rest through the emulator.
    if (channels_last_ || !on_gpu_) pooling(on_gpu_ ? 64 : 35);
    convolution({19, 5}, {6, 35}, 3, 1);
    convolution({3, 2}, {5, 2}, 5, 2);
    convolution({70, 0}, {4, 0}, 1, 2);
    if (on_gpu_ && channels_last_) convolution({16, 16}, {16, 16}, 3, 1, Element::kHalf);
    voting();
  }

 private:
  // A half holds these exactly.
  double next() { return std::round(random_.centred() * 512) / 256; }

  // Where each value lies in the tensor.
  static std::vector<int64_t> offsets(const Tensor& tensor) {
    const auto [images, channels, height, width] = tensor.shape;
    const auto [image_step, channel_step, y_step, x_step] = tensor.strides;
    std::vector<int64_t> all;
    for (int64_t cell = 0; cell < images * height * width; ++cell) {
      for (int64_t c = 0; c < channels; ++c) {
        all.push_back(cell / width / height * image_step + cell / width % height * y_step +
                      cell % width * x_step + c * channel_step);
      }
    }
    return all;
  }

  Held hold(const Tensor::Sizes& shape, const Values& values, Element element = Element::kFloat) {
    Tensor tensor =
        (channels_last_ ? Tensor::channels_last : Tensor::contiguous)(nullptr, shape, element);
    if (values.empty()) return {tensor, {}};
    std::vector<float> floats(values.size());
    auto value = values.begin();
    for (const int64_t at : offsets(tensor)) floats[at] = static_cast<float>(*value++);
    std::vector<ops::Half> halves(floats.size());
    std::ranges::transform(floats, halves.begin(), ops::to_half);
    tensor.data = element == Element::kHalf ? static_cast<void*>(memory_->upload(halves))
                                            : memory_->upload(floats);
    return {tensor, values};
  }

  Held draw(const Tensor::Sizes& shape, Element element = Element::kFloat) {
    Values values(shape[0] * shape[1] * shape[2] * shape[3]);
    for (double& value : values) value = next();
    return hold(shape, values, element);
  }

  Values read(const Held& held) {
    queue_.wait();
    std::vector<float> floats(held.start.size());
    if (held.tensor.element == Element::kHalf) {
      std::vector<ops::Half> halves(floats.size());
      memory_->download(halves.data(), static_cast<ops::Half*>(held.tensor.data), halves.size());
      std::ranges::transform(halves, floats.begin(), ops::to_float);
    } else {
      memory_->download(floats.data(), held.floats(), floats.size());
    }
    Values values;
    for (const int64_t at : offsets(held.tensor)) values.push_back(floats[at]);
    return values;
  }

  bool on_gpu_, channels_last_;
  ops::cpu::ThreadPool pool_{1};
  std::unique_ptr<runtime::Backend> memory_;
  Queue queue_;
  ops::Random random_ = {9};
};

TEST_CASE("CPU tensors") {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(std::string(hwy::TargetName(target)));
    hwy::SetSupportedTargetsForTest(target);
    for (const bool channels_last : {false, true}) Checks(false, channels_last).all();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("CUDA tensors" * doctest::test_suite("gpu")) {
  if (skipped(!has_gpu(), "there is no GPU")) return;
  for (const bool channels_last : {false, true}) Checks(true, channels_last).all();
}

}  // namespace
}  // namespace faf::kernels
