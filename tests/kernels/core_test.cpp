// Halves, random numbers and the thread pool.
#include <doctest/doctest.h>

#include <cmath>
#include <vector>

#include "kernels/core/half.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/rules/random.h"
#include "kernels/score/upsample.h"

namespace faf::ops {
namespace {

TEST_CASE("every half converts exactly and ties round to even") {
  for (int bits = 0; bits < 0x7c00; ++bits) {
    const auto value_of = [](int b) {
      return std::ldexp(static_cast<float>(b % 1024 + (b < 1024 ? 0 : 1024)),
                        std::max(b / 1024, 1) - 25);
    };
    const float value = value_of(bits);
    const float tie = (value + value_of(bits + 1)) / 2;
    REQUIRE(to_float({static_cast<uint16_t>(bits)}) == value);
    REQUIRE(to_half(-value).bits == (bits | 0x8000));
    REQUIRE(to_half(tie).bits == bits + bits % 2);
    REQUIRE(to_half(std::nextafter(tie, 0.0F)).bits == bits);
  }
  CHECK(std::isinf(to_float(to_half(1e9F))));
  CHECK(std::isnan(to_float(to_half(NAN))));
}

TEST_CASE("random numbers have the right moments") {
  constexpr int kDraws = 40000;
  Random random = {1};
  const auto check_moments = [&](double mean, double variance, const auto& draw) {
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < kDraws; ++i) {
      const double deviation = draw() - mean;
      sum += deviation;
      squares += deviation * deviation;
    }
    CHECK(std::abs(sum / kDraws) < 0.02 * std::sqrt(variance));
    CHECK(std::abs(squares / kDraws / variance - 1) < 0.03);
  };
  check_moments(0.5, 1.0 / 12, [&] { return random.uniform(); });
  check_moments(0, 1, [&] { return random.normal(); });
  for (const float a : {0.01F, 0.5F, 1.0F, 10.0F}) {
    check_moments(0.5, 1 / (8.0 * a + 4), [&] { return random.symmetric_beta(a); });
  }
}

TEST_CASE("score upsampling keeps both Nyquist terms") {
  const std::vector<float> basis = upsampling_basis(18, 288, false);
  CHECK(basis[0] == doctest::Approx(19.0 / 18));
  CHECK(basis[16] == doctest::Approx(-1.0 / 18));
}

TEST_CASE("the pool runs each task once beside a side job") {
  for (const int threads : {1, 2, 7}) {
    cpu::ThreadPool pool(threads);
    for (int round = 0; round < 200; ++round) {
      std::vector<int> runs(round % 23);
      std::vector<int> side_runs(round % 3);
      const auto task = [&](int number, int thread) { runs[number] += thread < threads ? 1 : 100; };
      const auto side_task = [&](int number, int) { ++side_runs[number]; };
      {
        const cpu::ThreadPool::SideJob side(pool, cpu::ThreadPool::job(round % 3, side_task));
        pool.run(cpu::ThreadPool::job(round % 23, task));
        REQUIRE(runs == std::vector<int>(runs.size(), 1));
      }
      REQUIRE(side_runs == std::vector<int>(side_runs.size(), 1));
    }
  }
}

}  // namespace
}  // namespace faf::ops
