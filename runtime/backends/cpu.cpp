#include <cstdlib>
#include <cstring>

#include "kernels/cpu/context.h"
#include "kernels/cpu/instructions.h"
#include "runtime/backends/backends.h"

namespace faf::runtime {
namespace {

using ops::cpu::ConvArithmetic;

class CpuBackend final : public Backend {
 public:
  CpuBackend(ops::cpu::ThreadPool& pool, ConvArithmetic arithmetic)
      : context_(pool), arithmetic_(arithmetic) {}

  std::string name() const override {
    return "cpu (" + ops::cpu::instruction_set() +
           (arithmetic_ == ConvArithmetic::kInt8 ? ", int8)" : ", float)");
  }
  size_t element_bytes() const override { return sizeof(float); }
  int efficient_batch() const override { return 1; }

  std::byte* allocate_bytes(size_t bytes) override {
    constexpr size_t kAlignment = 64;
    size_t space = bytes + kAlignment;
    // calloc leaves large blocks untouched, so a sample memory costs only what has been filled.
    void* block = blocks_.emplace_back(std::calloc(space, 1), std::free).get();
    if (block == nullptr) throw std::bad_alloc();
    return static_cast<std::byte*>(std::align(kAlignment, bytes, block, space));
  }

  std::byte* allocate_visible_bytes(size_t bytes) override { return allocate_bytes(bytes); }

  void copy_bytes(void* to, const void* from, size_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  void wait() override {}

  void reach(std::span<const Image> images, std::span<const Glance> glances,
             std::span<ops::Frame> frames) override {
    for (size_t i = 0; i < glances.size(); ++i) {
      if (glances[i].region.empty()) continue;
      const Image& image = images[glances[i].image];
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

  Program compile(const Plan& plan) override {
    return [this, plan] {
      for (const Step& step : plan.steps())
        std::visit([this](const auto& op) { run(op); }, step.op);
    };
  }

 private:
  void run(const ops::OctaveConv& op) { ops::run(op, context_, arithmetic_); }
  void run(const ops::Stem& op) { ops::run(op, context_, arithmetic_); }
  void run(const auto& op) { ops::run(op, context_); }

  ops::cpu::Context context_;
  ConvArithmetic arithmetic_;
  std::vector<std::unique_ptr<void, void (*)(void*)>> blocks_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(ops::cpu::ThreadPool& pool, ConvArithmetic arithmetic) {
  return std::make_unique<CpuBackend>(pool, arithmetic);
}

}  // namespace faf::runtime
