// Joins a model, a tracker and a back end.
#include "faf/tracker.h"

#include <algorithm>

#include "runtime/arguments.h"
#include "runtime/devices.h"
#include "runtime/fork_barrier.h"
#include "runtime/tracker_parts.h"
#include "runtime/trackers/kinds.h"

namespace faf {
namespace {

using runtime::check_range;
using runtime::describe_image;
using runtime::reject;

// A caller's pixel i spans i to i + 1; the kernels centre it on i.
constexpr ops::Vec2 kHalfPixel = {0.5F, 0.5F};

// A caller's box on an image, both checked.
struct Placed {
  runtime::Image image;
  ops::Vec2 centre, size;
};

Placed place(const ImageView& image, const Box& box) {
  const runtime::Image described = describe_image(image);
  runtime::check_box(box, image);
  const ops::Box given = {box.x, box.y, box.w, box.h};
  return {described, given.centre() - kHalfPixel, given.size()};
}

Result to_result(int target, const ops::Report& report) {
  const ops::Box box = ops::Box::around(report.centre + kHalfPixel, report.size);
  Status status = Status::kTracked;
  if (!is_learned(report.verdict) || report.chance < 0.5F) status = Status::kUncertain;
  const bool hopeless = report.verdict == ops::Verdict::kUnconfirmed && report.chance < 0.1F;
  if (report.verdict == ops::Verdict::kNotFound || hopeless) status = Status::kLost;
  return {target, {box.x, box.y, box.w, box.h}, report.chance, status};
}

}  // namespace

const char* to_string(Status status) {
  if (status == Status::kTracked) return "tracked";
  return status == Status::kUncertain ? "uncertain" : "lost";
}

Tracker::Parts::Parts(Model tracked_with, const Options& wanted)
    : model(std::move(tracked_with)),
      options(wanted),
      pool(runtime::thread_count(options.threads)),
      images(options.max_targets) {
  const runtime::ForkBarrier barrier;  // The model's weights are laid out under a lock.
  // A card may turn out to be too full only as the tracker is laid out on it.
  runtime::on_first_working_device(wanted.device, [&](const Device& device) {
    auto tried =
        runtime::make_backend(device, options.exact_cpu, pool, &model.content_->cpu_weights);
    algorithm = make_algorithm(model.content_->file, *tried,
                               options.parameters.value_or(model.parameters()), options.max_targets,
                               options.seed);
    backend = std::move(tried);
    options.device = device;
  });
  results.reserve(options.max_targets);
}

int Tracker::Parts::video_of(int target) const {
  const std::optional<int> video =
      target >= 0 && target < slots() ? algorithm->video_of(target) : std::nullopt;
  if (!video) reject("there is no target {}", target);
  return *video;
}

void Tracker::Parts::require_room(int targets, int video) const {
  check_range("video", video, 0, slots() - 1);
  const int room = algorithm->free_slots();
  if (room == 0) reject("the tracker already has max_targets targets");
  if (room < targets) reject("max_targets leaves room for {} more, not for {}", room, targets);
}

int Tracker::Parts::lowest_free_slot() const {
  int slot = 0;
  while (algorithm->video_of(slot)) ++slot;
  return slot;
}

Tracker::Tracker(const Model& model, const Options& options) {
  check_range("max_targets", options.max_targets, 1, kMaxTargets);
  if (options.parameters) options.parameters->check();
  parts_ = std::make_unique<Parts>(model, options);
}

Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

int Tracker::add(const ImageView& image, const Box& box, int video) {
  const Placed placed = place(image, box);
  parts_->require_room(1, video);
  const int target = parts_->lowest_free_slot();
  parts_->algorithm->start(target, video, placed.image, placed.centre, placed.size);
  return target;
}

void Tracker::restart(int target, const ImageView& image, const Box& box) {
  const int video = parts_->video_of(target);
  const Placed placed = place(image, box);
  parts_->algorithm->start(target, video, placed.image, placed.centre, placed.size);
}

void Tracker::correct(int target, const ImageView& image, const Box& box) {
  parts_->video_of(target);
  const Placed placed = place(image, box);
  parts_->algorithm->move(target, placed.centre, placed.size);
}

std::vector<int> Tracker::targets() const {
  std::vector<int> targets;
  for (int slot = 0; slot < parts_->slots(); ++slot) {
    if (parts_->algorithm->video_of(slot)) targets.push_back(slot);
  }
  return targets;
}

void Tracker::reserve(int targets) {
  check_range("the number of targets", targets, 0, kMaxTargets);
  if (targets <= parts_->slots()) return;
  Options options = parts_->options;
  options.max_targets = std::clamp(2 * parts_->slots(), targets, kMaxTargets);
  auto larger = std::make_unique<Parts>(parts_->model, options);
  for (const int target : this->targets())
    larger->algorithm->restore(target, parts_->video_of(target), parts_->algorithm->save(target));
  parts_ = std::move(larger);
}

void Tracker::remove(int target) {
  parts_->video_of(target);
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
      reject("target {} is in video {}, which has no image", target, *video);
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
