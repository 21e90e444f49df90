// Joins a model, a tracker and a back end, and checks what the caller passes in.
#include "faf/tracker.h"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <sstream>

#include "runtime/backends/backends.h"
#include "runtime/trackers/faf/faf_tracker.h"

namespace faf {
namespace {

constexpr int kMaxThreads = 256;
constexpr int kMaxDefaultThreads = 8;  // One target's layers have too few tasks for more.
constexpr int kMaxTargets = 1024;
constexpr float kMaxBoxCoordinate = 1e6F;

void check_range(const char* what, int value, int low, int high) {
  if (value >= low && value <= high) return;
  throw std::invalid_argument(std::string(what) + " is " + std::to_string(value) +
                              ", but must be from " + std::to_string(low) + " to " +
                              std::to_string(high));
}

int usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : kMaxDefaultThreads;
}

ops::cpu::ConvArithmetic cpu_arithmetic(bool exact) {
  return !exact && ops::cpu::int8_is_faster() ? ops::cpu::ConvArithmetic::kInt8
                                              : ops::cpu::ConvArithmetic::kFloat;
}

std::unique_ptr<runtime::Backend> make_backend(const Options& options, ops::cpu::ThreadPool& pool) {
  if (options.device.kind == Device::Kind::kCuda)
    return runtime::make_cuda_backend(options.device.index);
  if (options.device.kind == Device::Kind::kAuto) {
    if (const auto gpu = runtime::first_supported_gpu()) return runtime::make_cuda_backend(*gpu);
  }
  return runtime::make_cpu_backend(pool, cpu_arithmetic(options.exact_cpu));
}

ops::Frame describe_frame(const ImageView& image) {
  if (image.pixels == nullptr) throw std::invalid_argument("the image has no pixels");
  check_range("the image's width", image.width, 2, kMaxImageSide);
  check_range("the image's height", image.height, 2, kMaxImageSide);
  ops::Frame frame = {image.pixels, image.width, image.height, 0, 3, {0, 1, 2}};
  switch (image.format) {
    case PixelFormat::kRgb:
      break;
    case PixelFormat::kBgr:
      std::ranges::reverse(frame.colour_offsets);
      break;
    case PixelFormat::kRgba:
      frame.pixel_bytes = 4;
      break;
    case PixelFormat::kGrey:
      frame.pixel_bytes = 1;
      std::ranges::fill(frame.colour_offsets, 0);
      break;
  }
  const int packed = image.width * frame.pixel_bytes;
  frame.row_bytes =
      image.row_bytes == 0 ? packed : static_cast<int>(std::min<size_t>(image.row_bytes, INT_MAX));
  check_range("the image's row_bytes", frame.row_bytes, packed, INT_MAX / image.height);
  return frame;
}

void check_box(const Box& box, const ImageView& image) {
  const auto refuse = [&](const std::string& cause) {
    std::ostringstream message;
    message << "the box " << box.x << ',' << box.y << ',' << box.w << ',' << box.h << ' ' << cause;
    throw std::invalid_argument(message.str());
  };
  for (const float value : {box.x, box.y, box.w, box.h}) {
    if (!(std::abs(value) <= kMaxBoxCoordinate))
      refuse("must have finite numbers, of at most a million");
  }
  if (box.w < 0.01F || box.h < 0.01F) refuse("has no area");
  if (box.x >= static_cast<float>(image.width) || box.y >= static_cast<float>(image.height) ||
      box.x + box.w <= 0 || box.y + box.h <= 0) {
    refuse("lies outside the " + std::to_string(image.width) + " x " +
           std::to_string(image.height) + " image");
  }
}

// A caller's pixel i spans i to i + 1; the kernels centre it on i.
constexpr ops::Vec2 kHalfPixel = {0.5F, 0.5F};

Result to_result(int target, const ops::Report& report) {
  const ops::Box box = ops::Box::around(report.centre + kHalfPixel, report.size);
  Status status = Status::kTracked;
  if (report.verdict == ops::Verdict::kUncertain) status = Status::kUncertain;
  if (report.verdict == ops::Verdict::kNotFound) status = Status::kLost;
  return {target, {box.x, box.y, box.w, box.h}, ops::clamp(report.score, 0, 1), status};
}

}  // namespace

std::vector<std::string> describe_devices() {
  ops::cpu::ThreadPool pool(1);
  std::vector<std::string> lines = {runtime::make_cpu_backend(pool, cpu_arithmetic(false))->name() +
                                    ", " + std::to_string(usable_cores()) + " cores"};
  const runtime::GpuList list = runtime::list_gpus();
  if (list.gpus.empty()) lines.push_back("no GPU: " + list.why_none);
  for (size_t i = 0; i < list.gpus.size(); ++i) {
    lines.push_back("cuda:" + std::to_string(i) + " (" + list.gpus[i].name +
                    (list.gpus[i].supported ? ")" : "), too old to use"));
  }
  return lines;
}

struct Tracker::Parts {
  Parts(const weights::ModelFile& model, const Options& options, const Parameters& parameters)
      : pool(options.threads > 0 ? options.threads : std::min(usable_cores(), kMaxDefaultThreads)),
        backend(make_backend(options, pool)),
        algorithm(model, *backend, parameters, options.max_targets, options.seed),
        in_use(options.max_targets) {
    results.reserve(options.max_targets);
  }

  ops::Frame on_device(ops::Frame frame) const {
    const size_t bytes = (frame.height - 1) * frame.row_bytes + frame.width * frame.pixel_bytes;
    frame.pixels = backend->reach({frame.pixels, bytes});
    return frame;
  }

  ops::cpu::ThreadPool pool;
  std::unique_ptr<runtime::Backend> backend;
  runtime::FafTracker algorithm;
  std::vector<bool> in_use;
  std::vector<Result> results;
};

Tracker::Tracker(const Model& model, const Options& options) {
  check_range("threads", options.threads, 0, kMaxThreads);
  check_range("max_targets", options.max_targets, 1, kMaxTargets);
  const Parameters parameters = options.parameters.value_or(model.parameters());
  parameters.check();
  parts_ = std::make_unique<Parts>(*model.file_, options, parameters);
}

Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

int Tracker::add(const ImageView& image, const Box& box) {
  const ops::Frame frame = describe_frame(image);
  check_box(box, image);
  const auto free = std::find(parts_->in_use.begin(), parts_->in_use.end(), false);
  if (free == parts_->in_use.end())
    throw std::invalid_argument("the tracker already has max_targets targets");
  const auto target = static_cast<int>(free - parts_->in_use.begin());
  const ops::Box start = {box.x, box.y, box.w, box.h};
  parts_->algorithm.start(target, parts_->on_device(frame), start.centre() - kHalfPixel,
                          start.size());
  *free = true;
  return target;
}

void Tracker::remove(int target) {
  if (target < 0 || target >= std::ssize(parts_->in_use) || !parts_->in_use[target]) {
    throw std::invalid_argument("there is no target " + std::to_string(target));
  }
  parts_->algorithm.stop(target);
  parts_->in_use[target] = false;
}

std::span<const Result> Tracker::track(const ImageView& image, const SideWork& meanwhile) {
  const ops::Frame frame = describe_frame(image);
  {
    const auto task = [&](int number, int /*thread*/) { meanwhile.run(number); };
    const ops::cpu::ThreadPool::SideJob side_job(parts_->pool,
                                                 ops::cpu::ThreadPool::job(meanwhile.count, task));
    parts_->algorithm.step(parts_->on_device(frame));
  }
  const std::span<const ops::Report> reports = parts_->algorithm.reports();
  parts_->results.clear();
  for (int target = 0; target < std::ssize(reports); ++target) {
    if (parts_->in_use[target]) parts_->results.push_back(to_result(target, reports[target]));
  }
  return parts_->results;
}

std::string Tracker::device_name() const { return parts_->backend->name(); }

int Tracker::threads() const { return parts_->pool.threads(); }

}  // namespace faf
