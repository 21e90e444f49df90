#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "kernels/cpu/context.h"
#include "kernels/cpu/instructions.h"
#include "runtime/backends/backends.h"

namespace faf::runtime {
namespace {

using ops::cpu::ConvArithmetic;

// Large blocks are mapped, and so cost only the pages that get used: a free slot, an empty part of
// a sample memory and an idle lane are never touched. calloc would clear memory that it reuses.
std::shared_ptr<void> zeroed_block(size_t bytes) {
  constexpr size_t kLarge = size_t{64} << 10U;
  if (bytes >= kLarge) {
    void* const pages =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    return {pages, [bytes](void* start) { munmap(start, bytes); }};
  }
  const size_t rounded = (bytes / kAlignment + 1) * kAlignment;
  void* const block = std::aligned_alloc(kAlignment, rounded);
  if (block == nullptr) throw std::bad_alloc();
  return {std::memset(block, 0, rounded), std::free};
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(ops::cpu::ThreadPool& pool, ConvArithmetic arithmetic, SharedWeights* shared)
      : pool_(pool), context_(pool), arithmetic_(arithmetic), shared_(shared) {}

  std::string name() const override {
    return faf::format("cpu ({}, {})", ops::cpu::instruction_set(),
                       arithmetic_ == ConvArithmetic::kInt8 ? "int8" : "float");
  }
  size_t element_bytes() const override { return sizeof(float); }
  int efficient_batch() const override { return 1; }

  std::byte* allocate_bytes(size_t bytes) override {
    return static_cast<std::byte*>(blocks_.emplace_back(zeroed_block(bytes)).get());
  }

  std::byte* allocate_visible_bytes(size_t bytes) override { return allocate_bytes(bytes); }

  void copy_bytes(void* to, const void* from, size_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  void wait() override {}

  void make_readable(std::span<const Image> images, std::span<const SearchRegion> regions,
                     std::span<ops::Frame> frames) override {
    for (size_t i = 0; i < regions.size(); ++i) {
      if (regions[i].pixels.empty()) continue;
      const Image& image = images[regions[i].image];
      if (image.on_gpu)
        throw std::invalid_argument("the image is in GPU memory, but the tracker runs on the CPU");
      frames[i] = image.frame;
    }
  }

  std::unique_ptr<Preloader> make_preloader() override { return nullptr; }

  const void* pack(const ops::ConvWeights& weights) override {
    auto* const packed = allocate<int32_t>(packed_size(weights, arithmetic_));
    ops::cpu::pack(weights, arithmetic_, packed);
    return packed;
  }

  const void* load_weights(const std::string& name,
                           const std::function<const void*()>& make) override {
    if (shared_ == nullptr) return make();
    const std::scoped_lock lock(shared_->mutex);
    std::shared_ptr<const void>& kept = shared_->blocks[{name, arithmetic_}];
    if (!kept) {
      const void* const made = make();
      kept = {blocks_.back(), made};
    }
    return kept.get();
  }

  Program compile(const Plan& plan) override {
    return [this, plan] { run_plan(plan, context_); };
  }

  int lanes() const override { return pool_.threads(); }

  Program compile_lanes(std::vector<Plan> plans, const ops::Batch& batch) override {
    return [this, plans = std::move(plans), batch, open = allocate<int>(batch.size)] {
      int count = 0;
      for (int target = 0; target < batch.size; ++target) {
        if (batch.open(target)) open[count++] = target;
      }
      run_lanes(plans, std::span(open, count));
    };
  }

 private:
  // A thread that has a target to itself never waits for another. A last round that would leave
  // half of the threads idle is better run one target at a time, on all of them.
  void run_lanes(std::span<const Plan> plans, std::span<const int> targets) {
    const int threads = pool_.threads();
    const auto count = static_cast<int>(targets.size());
    const int apart = 2 * (count % threads) > threads ? count : count - count % threads;
    const auto alone = [&](int task, int thread) {
      // With fewer lanes than threads, there is still one for each target.
      ops::cpu::Context context = context_.for_target(targets[task], thread);
      run_plan(plans[std::ssize(plans) < threads ? task : thread], context);
    };
    pool_.run(ops::cpu::ThreadPool::job(apart, alone));
    for (const int target : targets.subspan(apart)) {
      ops::cpu::Context context = context_.for_target(target);
      run_plan(plans.front(), context);
    }
  }

  void run_plan(const Plan& plan, ops::cpu::Context& context) const {
    const auto run = [&](const auto& op) {
      if constexpr (requires { ops::run(op, context, arithmetic_); }) {
        ops::run(op, context, arithmetic_);
      } else {
        ops::run(op, context);
      }
    };
    for (const Step& step : plan.steps()) std::visit(run, step.op);
  }

  ops::cpu::ThreadPool& pool_;
  ops::cpu::Context context_;
  ConvArithmetic arithmetic_;
  SharedWeights* shared_;
  std::vector<std::shared_ptr<void>> blocks_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(ops::cpu::ThreadPool& pool, ConvArithmetic arithmetic,
                                          SharedWeights* shared) {
  return std::make_unique<CpuBackend>(pool, arithmetic, shared);
}

}  // namespace faf::runtime
