#include <benchmark/benchmark.h>

#include "bench/roofline.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/spin_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/conv/cpu_arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

template <class Arithmetic>
HWY_NOINLINE double spin_as(int start) {
  constexpr int kChains = 12;
  constexpr int kSteps = 200000;
  const typename Arithmetic::Tag tag;
  const auto factor = hn::Iota(tag, start);
  hn::Vec<typename Arithmetic::Tag> sums[kChains];
  FAF_UNROLL
  for (int i = 0; i < kChains; ++i) sums[i] = hn::Iota(tag, start + i);
  for (int step = 0; step < kSteps; ++step) {
    FAF_UNROLL
    for (int i = 0; i < kChains; ++i) sums[i] = Arithmetic::step(factor, factor, sums[i]);
  }
  FAF_UNROLL
  for (int i = 1; i < kChains; ++i) sums[0] = hn::Add(sums[0], sums[i]);
  benchmark::DoNotOptimize(hn::GetLane(hn::SumOfLanes(tag, sums[0])));
  return 2.0 * kChains * kSteps * kLanes * cpu::kWordBytes / value_bytes(Arithmetic::kKind);
}

double spin(cpu::ConvArithmetic arithmetic) {
  double operations = 0;
  with_arithmetic(arithmetic, [&]<class Arithmetic>(std::type_identity<Arithmetic>) {
    operations = spin_as<Arithmetic>(static_cast<int>(arithmetic));
  });
  return operations;
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {
HWY_EXPORT(spin);
}

double faf::bench::spin_cpu(ops::cpu::ConvArithmetic arithmetic) {
  using namespace ops;
  return HWY_DYNAMIC_DISPATCH(spin)(arithmetic);
}
#endif
