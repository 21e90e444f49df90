#include "runtime/trackers/algorithm.h"

namespace faf::runtime {

using ops::TargetState;

ops::TargetRules rules_with(const Parameters& parameters) {
#define FAF_SAME_VALUE(TRACKER, TYPE, NAME, ...) .NAME = parameters.NAME,
  return {FAF_PARAMETERS(FAF_SAME_VALUE)};
}

Algorithm::Algorithm(Backend& backend, const Parameters& parameters, const ops::TargetRules& rules,
                     int slots, float widest_zoom)
    : backend_(backend),
      parameters_(parameters),
      rules_(rules),
      frames_(backend.allocate_each<ops::Frame>(slots)),
      reports_(ops::packed(reinterpret_cast<ops::Report*>(
                               backend.allocate_visible_bytes(slots * sizeof(ops::Report))),
                           1)),
      widest_zoom_(widest_zoom),
      videos_(slots),
      regions_(slots),
      host_frames_(slots) {}

void Algorithm::compile(const Plan& first_frame, ops::PerTarget<std::byte> staging,
                        ops::PerTarget<std::byte> blocks, MapPool pool) {
  first_frame_program_ = backend_.compile(first_frame);
  staging_block_ = staging;
  blocks_ = blocks;
  const auto slots = static_cast<int>(videos_.size());
  const int lanes = std::min(backend_.lanes(), slots);
  std::vector<MapPool> pools;
  pools.push_back(std::move(pool));
  while (std::ssize(pools) < lanes) pools.emplace_back(backend_);
  const auto compile_for = [&](ops::PerTarget<int> gate, auto append) {
    std::vector<Plan> plans(pools.size());
    for (size_t lane = 0; lane < pools.size(); ++lane) {
      if (lanes > 0) pools[lane].share();
      (this->*append)({plans[lane], backend_, pools[lane], {slots, gate}});
    }
    return backend_.compile_lanes(std::move(plans), {slots, gate});
  };
  frame_program_ = compile_for(scalars().field(&TargetState::active), &Algorithm::append_frame);
  if (!rules_.associates()) return;
  sweep_program_ =
      compile_for(redetections().field(&ops::Redetection::sweeps), &Algorithm::append_sweep);
}

void Algorithm::append_sweep(const Builder& builder) const {
  const ops::Detections found =
      append_detections(builder, redetections().field(&ops::Redetection::window));
  builder.plan.add("sweep", ops::Sweep{.batch = builder.batch,
                                       .rules = rules_,
                                       .state = scalars(),
                                       .frame = frames_,
                                       .found = found});
}

void Algorithm::start(int slot, int video, const Image& image, ops::Vec2 centre, ops::Vec2 size) {
  TargetState target = new_target(centre, size, rules_);
  prepare_first_frame(image, target);
  backend_.copy(scalars_in(staging_block_)[0], &target);
  first_frame_program_();
  backend_.copy(blocks_[slot], staging_block_[0], staging_block_.stride_bytes);
  backend_.wait();
  *reports_[slot] = report_of(target, 1);
  videos_[slot] = video;
}

void Algorithm::move(int slot, ops::Vec2 centre, ops::Vec2 size) {
  TargetState target = {};
  backend_.download(&target, scalars()[slot]);
  target = moved_target(target, centre, size, rules_);
  backend_.copy(scalars()[slot], &target);
  backend_.wait();
  *reports_[slot] = report_of(target, 1);
}

void Algorithm::read_first_frame(const Image& image, const ops::Region& region) {
  const SearchRegion search = {0, region};
  backend_.make_readable({&image, 1}, {&search, 1}, {host_frames_.data(), 1});
  backend_.copy(frames_[0], host_frames_.data());
}

void Algorithm::stop(int slot) {
  const TargetState closed = {};
  backend_.copy(scalars()[slot], &closed);
  backend_.wait();
  videos_[slot].reset();
}

std::vector<std::byte> Algorithm::save(int slot) const {
  std::vector<std::byte> saved(blocks_.stride_bytes);
  backend_.download(saved.data(), blocks_[slot], saved.size());
  return saved;
}

void Algorithm::restore(int slot, int video, std::span<const std::byte> saved) {
  ops::require(std::ssize(saved) <= blocks_.stride_bytes, "restore",
               "a block of {} bytes is too large", saved.size());
  backend_.copy(blocks_[slot], saved.data(), saved.size());
  TargetState target = {};
  backend_.download(&target, scalars()[slot]);
  *reports_[slot] = report_of(target, 1);
  videos_[slot] = video;
}

ops::Region Algorithm::sampled(const ops::Affine& window, const Image& image) const {
  return sampled_region(window.zoomed(widest_zoom_, rules_.crop_side), rules_.crop_side,
                        image.frame);
}

ops::Region Algorithm::next_region(int slot, const Image& image) const {
  const ops::Report& report = *reports_[slot];
  const ops::Region own = sampled(report.next_crop, image);
  if (report.sweeps == 0) return own;
  if (!report.searches_everywhere) return joined(own, sampled(report.first_tile, image));
  return {0, 0, image.frame.width, image.frame.height};
}

void Algorithm::step(std::span<const Image> images) {
  int sweeps = 0;
  for (int slot = 0; slot < std::ssize(videos_); ++slot) {
    const std::optional<int> video = videos_[slot];
    regions_[slot] =
        video ? SearchRegion{*video, next_region(slot, images[*video])} : SearchRegion{};
    if (video) sweeps = std::max(sweeps, reports_[slot]->sweeps);
  }
  backend_.make_readable(images, regions_, host_frames_);
  backend_.copy(frames_[0], host_frames_.data(), host_frames_.size());
  for (int i = 0; i < sweeps; ++i) sweep_program_();
  frame_program_();
}

std::span<const ops::Report> Algorithm::reports() {
  backend_.wait();
  return {reports_[0], videos_.size()};
}

}  // namespace faf::runtime
