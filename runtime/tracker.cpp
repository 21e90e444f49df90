// Joins a model, a tracker and a back end.
#include "faf/tracker.h"

#include <algorithm>
#include <charconv>

#include "kernels/cpu/instructions.h"
#include "runtime/arguments.h"
#include "runtime/backends/backends.h"
#include "runtime/cores.h"
#include "runtime/gpu_check.h"
#include "runtime/trackers/algorithm.h"

namespace faf {
namespace {

using runtime::check_range;
using runtime::describe_image;

constexpr int kMaxThreads = 256;
constexpr int kMaxDefaultThreads = 8;  // One target's layers have too few tasks for more.
constexpr int kMaxTargets = 1024;

ops::cpu::ConvArithmetic cpu_arithmetic(bool exact) {
  return !exact && ops::cpu::int8_is_faster() ? ops::cpu::ConvArithmetic::kInt8
                                              : ops::cpu::ConvArithmetic::kFloat;
}

std::unique_ptr<runtime::Backend> make_backend(const Options& options, ops::cpu::ThreadPool& pool) {
  std::optional<int> gpu;
  if (options.device.kind == Device::Kind::kCuda) gpu = options.device.index;
  if (options.device.kind == Device::Kind::kAuto) gpu = runtime::first_supported_gpu();
  if (!gpu) return runtime::make_cpu_backend(pool, cpu_arithmetic(options.exact_cpu));
  runtime::check_gpu_once(*gpu, pool);
  return runtime::make_cuda_backend(*gpu, {.tune = true, .pool = &pool});
}

// A caller's pixel i spans i to i + 1; the kernels centre it on i.
constexpr ops::Vec2 kHalfPixel = {0.5F, 0.5F};

Result to_result(int target, const ops::Report& report) {
  const ops::Box box = ops::Box::around(report.centre + kHalfPixel, report.size);
  Status status = Status::kTracked;
  if (report.verdict == ops::Verdict::kUncertain || report.chance < 0.5F)
    status = Status::kUncertain;
  if (report.verdict == ops::Verdict::kNotFound) status = Status::kLost;
  return {target, {box.x, box.y, box.w, box.h}, report.chance, status};
}

}  // namespace

const char* to_string(Status status) {
  if (status == Status::kTracked) return "tracked";
  return status == Status::kUncertain ? "uncertain" : "lost";
}

Device Device::parse(std::string_view text) {
  if (text == "auto") return {Kind::kAuto};
  if (text == "cpu") return {Kind::kCpu};
  Device gpu = {Kind::kCuda};
  if (text == "cuda") return gpu;
  if (text.starts_with("cuda:")) {
    const auto [end, error] = std::from_chars(text.begin() + 5, text.end(), gpu.index);
    if (error == std::errc() && end == text.end()) return gpu;
  }
  throw std::invalid_argument("the device '" + std::string(text) +
                              "' is not auto, cpu, cuda or cuda:N");
}

std::vector<std::string> describe_devices() {
  ops::cpu::ThreadPool pool(1);
  std::vector<std::string> lines = {runtime::make_cpu_backend(pool, cpu_arithmetic(false))->name() +
                                    ", " + std::to_string(runtime::usable_cores()) + " cores"};
  const runtime::GpuList list = runtime::list_gpus();
  if (list.gpus.empty()) lines.push_back("no GPU: " + list.why_none);
  for (size_t i = 0; i < list.gpus.size(); ++i) {
    lines.push_back("cuda:" + std::to_string(i) + " (" + list.gpus[i].name +
                    (list.gpus[i].obstacle.empty() ? ")" : "), which " + list.gpus[i].obstacle));
  }
  return lines;
}

void limit_cpu(CpuInstructions most) {
  ops::cpu::allow_avx512(most == CpuInstructions::kBest);
  ops::cpu::allow_dot_products(most != CpuInstructions::kAvx2);
}

struct Tracker::Parts {
  Parts(const weights::ModelFile& model, const Options& options, const Parameters& parameters)
      : pool(options.threads > 0 ? options.threads
                                 : std::min(runtime::usable_cores(), kMaxDefaultThreads)),
        backend(make_backend(options, pool)),
        algorithm(make_algorithm(model, *backend, parameters, options.max_targets, options.seed)),
        images(options.max_targets) {
    results.reserve(options.max_targets);
  }

  int slots() const { return static_cast<int>(images.size()); }

  ops::cpu::ThreadPool pool;
  std::unique_ptr<runtime::Backend> backend;
  std::unique_ptr<runtime::Algorithm> algorithm;
  std::vector<runtime::Image> images;  // For each video.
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

int Tracker::add(const ImageView& image, const Box& box, int video) {
  const runtime::Image first = describe_image(image);
  runtime::check_box(box, image);
  check_range("video", video, 0, parts_->slots() - 1);
  int target = 0;
  while (target < parts_->slots() && parts_->algorithm->video_of(target)) ++target;
  if (target == parts_->slots())
    throw std::invalid_argument("the tracker already has max_targets targets");
  const ops::Box start = {box.x, box.y, box.w, box.h};
  parts_->algorithm->start(target, video, first, start.centre() - kHalfPixel, start.size());
  return target;
}

void Tracker::remove(int target) {
  if (target < 0 || target >= parts_->slots() || !parts_->algorithm->video_of(target))
    throw std::invalid_argument("there is no target " + std::to_string(target));
  parts_->algorithm->stop(target);
}

std::span<const Result> Tracker::track(const ImageView& image, const SideWork& meanwhile) {
  describe_image(image);  // A bad image is refused even while there is no target.
  return track_videos({&image, 1}, meanwhile);
}

std::span<const Result> Tracker::track_videos(std::span<const ImageView> images,
                                              const SideWork& meanwhile) {
  runtime::Algorithm& algorithm = *parts_->algorithm;
  for (int target = 0; target < parts_->slots(); ++target) {
    const std::optional<int> video = algorithm.video_of(target);
    if (!video) continue;
    if (*video >= std::ssize(images))
      throw std::invalid_argument("target " + std::to_string(target) + " is in video " +
                                  std::to_string(*video) + ", which has no image");
    parts_->images[*video] = describe_image(images[*video]);
  }
  {
    const auto task = [&](int number, int /*thread*/) { meanwhile.run(number); };
    const ops::cpu::ThreadPool::SideJob side_job(parts_->pool,
                                                 ops::cpu::ThreadPool::job(meanwhile.count, task));
    algorithm.step(parts_->images);
  }
  const std::span<const ops::Report> reports = algorithm.reports();
  parts_->results.clear();
  for (int target = 0; target < parts_->slots(); ++target) {
    if (algorithm.video_of(target)) parts_->results.push_back(to_result(target, reports[target]));
  }
  return parts_->results;
}

std::string Tracker::device_name() const { return parts_->backend->name(); }

int Tracker::threads() const { return parts_->pool.threads(); }

FrameSlot::FrameSlot(const Tracker& tracker)
    : preloader_(tracker.parts_->backend->make_preloader()) {}
FrameSlot::FrameSlot(FrameSlot&&) noexcept = default;
FrameSlot& FrameSlot::operator=(FrameSlot&&) noexcept = default;
FrameSlot::~FrameSlot() = default;

ImageView FrameSlot::fill(const ImageView& image) {
  if (!preloader_ || image.on_gpu) return image;
  const runtime::Image copy = preloader_->upload(describe_image(image).frame);
  return {copy.frame.pixels, image.width, image.height, image.format, 0,
          copy.frame.chroma, true,        copy.stream};
}

}  // namespace faf
