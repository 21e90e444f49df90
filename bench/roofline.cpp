#include "bench/roofline.h"

#include <algorithm>
#include <chrono>
#include <map>

#include "runtime/backends/backends.h"

namespace faf::bench {
namespace {

// `work` returns how much it did.
double best_rate(const std::function<double()>& work) {
  double best = 0;
  for (int round = 0; round < 20; ++round) {
    const auto started = std::chrono::steady_clock::now();
    const double amount = work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
    best = std::max(best, amount / taken.count());
  }
  return best;
}

double copy_rate(runtime::Backend& backend, size_t bytes) {
  constexpr int kCopies = 16;
  std::byte* const from = backend.allocate_bytes(bytes);
  std::byte* const to = backend.allocate_bytes(bytes);
  backend.copy(from, to, bytes);  // Untouched pages would all be the same one.
  return best_rate([&] {
    for (int i = 0; i < kCopies; ++i) backend.copy(to, from, bytes);
    backend.wait();
    return 2.0 * kCopies * static_cast<double>(bytes);
  });
}

struct Peaks {
  double flops, bytes;
};

Peaks measure(runtime::Backend& backend) {
  using ops::cpu::ConvArithmetic;
  if (!backend.name().starts_with("cpu"))
    return {best_rate(spin_tensor_cores),
            copy_rate(*runtime::make_cuda_backend(0), size_t{256} << 20U)};
  const auto arithmetic =
      backend.name().ends_with("int8)") ? ConvArithmetic::kInt8 : ConvArithmetic::kFloat;
  return {best_rate([&] { return spin_cpu(arithmetic); }), copy_rate(backend, size_t{128} << 10U)};
}

}  // namespace

double least_seconds(runtime::Backend& backend, double flops, double bytes) {
  static std::map<std::string, Peaks> known;
  if (!known.contains(backend.name())) known[backend.name()] = measure(backend);
  const Peaks& peaks = known[backend.name()];
  return std::max(flops / peaks.flops, bytes / peaks.bytes);
}

}  // namespace faf::bench
