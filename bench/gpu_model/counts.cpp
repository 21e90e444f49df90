// Tracks on the monitored emulator up to a frame with an update, and prints a line for each of its
// launches: the kernel's place in this program, blocks, threads, and the monitor's counts.
#include <iostream>

#include "runtime/arguments.h"
#include "runtime/backends/backends.h"
#include "runtime/trackers/kinds.h"
#include "tests/simt/machine.h"
#include "tests/simt/monitor/monitor.h"
#include "tools/demo/scene.h"

namespace faf::runtime {
namespace {

void print_counts() {
  constexpr demo::Scene kScene = {640, 480};
  // By then the sample memory is full.
  constexpr Parameters kUsual = {};
  constexpr int kFrame =
      kUsual.memory_slots * kUsual.store_interval / kUsual.train_interval * kUsual.train_interval;
  const weights::ModelFile model(weights::builtin_faf_model());
  ops::cpu::ThreadPool pool(1);
  const auto cpu = make_cpu_backend(pool, ops::cpu::ConvArithmetic::kFloat);
  const auto gpu = make_cuda_backend(0);
  const auto leader = make_algorithm(model, *cpu, kUsual, 1, 0);
  const auto watched = make_algorithm(model, *gpu, kUsual, 1, 0);

  const io::Image still = kScene.render(0);
  const Image image = describe_image(still.view());
  const Box box = kScene.truth(0);
  leader->start(0, 0, image, ops::Box{box.x, box.y, box.w, box.h}.centre(), {box.w, box.h});
  for (int frame = 1; frame < kFrame; ++frame) leader->step({&image, 1});
  watched->restore(0, 0, leader->save(0));
  watched->step({&image, 1});
  watched->reports();

  for (size_t i = 0; i < simt::record.kernels.size(); ++i) {
    const simt::KernelLaunch& launch = simt::record.kernels[i];
    const simt::KernelCost& cost = simt::kernel_costs.at(i);
    std::cout << simt::offset_in_program(launch.address) << ' '
              << launch.grid.x * launch.grid.y * launch.grid.z << ' ' << launch.threads << ' '
              << cost.matrix_products << ' ' << cost.requested_bytes << ' ' << cost.distinct_bytes
              << '\n';
  }
}

}  // namespace
}  // namespace faf::runtime

int main() {
  try {
    faf::runtime::print_counts();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
