// The CUDA back end's host code, against the emulator's recording stand-in for the runtime.
#include <cuda_runtime.h>
#include <doctest/doctest.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "faf/tracker.h"
#include "runtime/backends/backends.h"
#include "runtime/backends/cuda/handles.h"
#include "tests/library/film.h"
#include "tests/library/kernel_checks.h"
#include "tests/moved_target.h"
#include "tests/simt/machine.h"
#include "tests/trusted_card.h"
#include "tools/demo/scene.h"

namespace faf {
namespace {

using Calls = std::vector<std::string>;
using film::same;
using simt::card;
using simt::record;

constexpr demo::Scene kScene = {320, 240};
constexpr Parameters kSmall = {.crop_side = 96,
                               .search_factor = 2,
                               .augmented_samples = 1,
                               .fused_samples = 0,
                               .first_newton_steps = 1,
                               .first_cg_steps = 4,
                               .max_sweeps = 0};

// A card of its own for each test, with an empty cache.
struct NewMachine {
  NewMachine() {
    std::string name = std::filesystem::temp_directory_path() / "faftrack-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    cache = name;
    setenv("XDG_CACHE_HOME", name.c_str(), 1);
    card = {};
    simt::other_cards.clear();
  }
  NewMachine(const NewMachine&) = delete;
  NewMachine& operator=(const NewMachine&) = delete;
  ~NewMachine() {
    std::filesystem::remove_all(cache);
    card = {};
  }

  static void trust_card() {
    for (const int index : usable_gpus()) faf::trust_card(index);
  }

  static Tracker tracker(std::optional<Parameters> parameters, int targets = 1) {
    trust_card();
    return Tracker(
        Model::named(std::string(parameters.value_or(Parameters()).tracker)),
        {.device = {Device::Kind::kCuda}, .max_targets = targets, .parameters = parameters});
  }

  std::filesystem::path cache;
};

template <class Action>
simt::Record recorded(const Action& action) {
  record = {};
  action();
  return record;
}

TEST_CASE_FIXTURE(NewMachine, "a frame is one graph of at most 30 kernels and one wait") {
  card.runs_kernels = false;
  const io::Image image = kScene.render(0);
  for (const char* const preset : {"tuned", "fast", "paper", "atom", "refined", "histogram"}) {
    for (const int targets : {1, 64}) {
      CAPTURE(std::string(preset));
      Tracker gpu = tracker(Parameters::preset(preset), targets);
      for (int i = 0; i < targets; ++i) gpu.add(image.view(), kScene.truth(0));
      const simt::Record frame = recorded([&] { gpu.track(image.view()); });
      CHECK(frame.calls == Calls{"copy", "copy", "graph", "wait"});
      MESSAGE(frame.kernels.size(), " kernels");
      CHECK(frame.kernels.size() > 10);
      // Each step of the ascent takes two more.
      const size_t more_steps = std::max(Parameters::preset(preset).ascent_steps - 1, 0);
      CHECK(frame.kernels.size() <= 30 + 2 * more_steps);
      CHECK(frame.pinned_upload_bytes <= image.rgb.size());
    }
  }
}

TEST_CASE_FIXTURE(NewMachine, "the filter update of 64 targets fills the card only once") {
  card.runs_kernels = false;
  Tracker gpu = tracker({}, 64);
  const io::Image image = kScene.render(0);
  gpu.add(image.view(), kScene.truth(0));
  const simt::Index grid = recorded([&] { gpu.track(image.view()); }).kernels.back().grid;
  CHECK(grid.x * grid.y * grid.z == 128);
}

TEST_CASE_FIXTURE(NewMachine, "kernels start early only where the card allows it") {
  const io::Image image = kScene.render(0);
  for (const int capability : {75, 89, 90}) {
    card = {.capability = capability, .runs_kernels = false};
    Tracker gpu = tracker(kSmall);
    gpu.add(image.view(), kScene.truth(0));
    const auto kernels = recorded([&] { gpu.track(image.view()); }).kernels;
    CHECK_FALSE(kernels.front().starts_early);
    CHECK(kernels.back().starts_early == (capability == 90));
  }
}

TEST_CASE_FIXTURE(NewMachine, "early launch can be turned off, and a card is then checked anew") {
  card.runs_kernels = false;
  const std::string usual = runtime::usable_gpu(0).identity;
  setenv("FAF_EARLY_LAUNCH", "0", 1);
  CHECK(runtime::usable_gpu(0).identity != usual);
  Tracker gpu = tracker(kSmall);
  unsetenv("FAF_EARLY_LAUNCH");
  const auto kernels = recorded([&] { gpu.add(kScene.render(0).view(), kScene.truth(0)); }).kernels;
  REQUIRE_FALSE(kernels.empty());
  CHECK(std::ranges::none_of(kernels, &simt::KernelLaunch::starts_early));
}

TEST_CASE_FIXTURE(NewMachine, "no capture is begun that another thread's wait would break") {
  card.runs_kernels = false;
  const runtime::Stream stream = runtime::make_stream();
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal) == cudaSuccess);
  std::thread([] { CHECK(cudaDeviceSynchronize() != cudaSuccess); }).join();
  CHECK(cudaStreamEndCapture(stream.get(), &graph) == cudaErrorStreamCaptureInvalidated);

  const simt::Record set_up = recorded([] { tracker(kSmall); });
  CHECK(set_up.timings > 0);
  CHECK(std::ranges::count(set_up.calls, "node") > 0);
  CHECK(std::ranges::count(set_up.calls, "capture") == 0);
}

TEST_CASE_FIXTURE(NewMachine, "auto passes over a card that is busy or full") {
  const auto make = [](const char* device) {
    trust_card();
    return Tracker(Model::builtin(), {.device = Device::parse(device), .parameters = kSmall});
  };
  card = {.busy = true, .runs_kernels = false};
  simt::other_cards = {{.memory_bytes = size_t{9} << 20U}, {}};
  Tracker third = make("auto");
  CHECK(third.device_name().starts_with("cuda:2"));
  CHECK_THROWS_WITH(make("cuda:0"), "CUDA could not select the GPU: the device is busy");
  CHECK_THROWS_WITH(make("cuda:1"), doctest::Contains("the GPU is out of memory"));
  CHECK(simt::device_bytes_in_use() == 0);

  card.busy = false;
  third.reserve(2);
  CHECK(third.device_name().starts_with("cuda:2"));

  card.busy = simt::other_cards[1].busy = true;
  CHECK(make("auto").device_name().starts_with("cpu"));
  simt::other_cards[1].busy = false;
}

TEST_CASE_FIXTURE(NewMachine, "a card is usable only if the build has code that it runs") {
  card = {.capability = 86};
  CHECK(usable_gpus() == std::vector{0});
  // An Orin. The PTX is too new for it.
  card = {.capability = 87, .integrated = true};
  const bool built = std::ranges::count(runtime::built_architectures(), 87) > 0;
  CHECK(runtime::list_gpus().gpus[0].obstacle == (built ? "" : "needs a build with CUDA_ARCHS=87"));
  // A Thor, which compiles it.
  card = {.capability = 110, .integrated = true};
  CHECK(usable_gpus() == std::vector{0});
}

TEST_CASE("the tensor cores' sums are truncated") {
  constexpr uint32_t kOnes = 0x3c003c00;
  const uint32_t a[4] = {kOnes, kOnes, kOnes, kOnes};
  const uint32_t b[2] = {kOnes, kOnes};
  // The product is 16. Rounding to nearest would leave the first three sums further from zero.
  float sums[simt::kLanes][4];
  simt::Mma lanes[simt::kLanes];
  void* operands[simt::kLanes];
  for (int lane = 0; lane < simt::kLanes; ++lane) {
    std::ranges::copy(std::array{0x1p24F - 1, 0x1p25F - 2, -0x1p30F, 0.0F}, sums[lane]);
    lanes[lane] = {sums[lane], a, b, 1, 1};
    operands[lane] = &lanes[lane];
  }
  simt::Mma::run(operands);
  CHECK(std::ranges::equal(sums[5], std::array{0x1p24F + 14, 0x1p25F + 12, -0x1p30F + 64, 16.0F}));
}

TEST_CASE_FIXTURE(NewMachine, "device memory is under 64 MB and 16 MB a target") {
  card.runs_kernels = false;
  const io::Image image = kScene.render(0);
  for (const size_t targets : {1, 64}) {
    Tracker gpu = tracker({}, static_cast<int>(targets));
    gpu.add(image.view(), kScene.truth(0));
    MESSAGE(targets, " targets: ", simt::device_bytes_in_use(), " bytes");
    CHECK(simt::device_bytes_in_use() < (64 + 16 * targets) * 1000 * 1000);
  }
  CHECK(simt::device_bytes_in_use() == 0);
}

TEST_CASE_FIXTURE(NewMachine, "every way of passing a frame gives the same boxes") {
  // The source is overwritten when the call returns, and its upload is left unfinished before it.
  simt::Record frame_record;
  const auto follow = [&](const auto& pass) {
    Tracker gpu = tracker(kSmall);
    FrameSlot slot(gpu);
    Result last = {};
    for (int frame = 0; frame < 3; ++frame) {
      io::Image image = kScene.render(frame);
      const ImageView view = pass(image, slot);
      record = {};
      if (frame == 0) gpu.add(view, kScene.truth(0));
      if (frame > 0) last = gpu.track(view)[0];
      frame_record = record;
      std::ranges::fill(image.rgb, 0);
    }
    return last;
  };
  const Result from_host = follow([](const io::Image& image, FrameSlot&) { return image.view(); });
  CHECK(demo::overlap(from_host.box, kScene.truth(2)) > 0.6F);
  const Box box = kScene.truth(2);
  CHECK(frame_record.pinned_upload_bytes > 3 * box.w * box.h);
  CHECK(frame_record.pinned_upload_bytes < 3 * 6 * box.w * box.h);
  CHECK(frame_record.pageable_upload_bytes == sizeof(ops::Frame));

  CHECK(same(from_host, follow([](const io::Image& image, FrameSlot& slot) {
               return slot.fill(image.view());
             })));
  CHECK(frame_record.calls == Calls{"mark", "follow", "copy", "graph", "wait"});

  const runtime::DeviceMemory pixels =
      runtime::make_device_memory(size_t{3} * kScene.width * kScene.height);
  const runtime::Stream stream = runtime::make_stream();
  CHECK(same(from_host, follow([&](const io::Image& image, FrameSlot&) {
               cudaMemcpyAsync(pixels.get(), image.rgb.data(), image.rgb.size(), cudaMemcpyDefault,
                               stream.get());
               return ImageView{.pixels = reinterpret_cast<const uint8_t*>(pixels.get()),
                                .width = image.width,
                                .height = image.height,
                                .on_gpu = true,
                                .cuda_stream = stream.get()};
             })));
  CHECK(frame_record.pinned_upload_bytes == 0);
}

TEST_CASE_FIXTURE(NewMachine, "an NV12 region gives what the whole frame does") {
  std::vector<uint8_t> planes = kScene.render(0).rgb;
  for (int i = 0; i < kScene.width * kScene.height * 3 / 2; ++i)
    planes[i] = planes[3 * (i % (kScene.width * kScene.height))];
  const ImageView view = {planes.data(), kScene.width, kScene.height, PixelFormat::kNv12};
  Tracker gpu = tracker(kSmall);
  FrameSlot slot(gpu);
  gpu.add(view, kScene.truth(0));
  const Result from_region = gpu.track(view)[0];
  gpu.remove(0);
  gpu.add(slot.fill(view), kScene.truth(0));
  CHECK(same(gpu.track(slot.fill(view))[0], from_region));
  CHECK(from_region.status == Status::kTracked);
}

TEST_CASE_FIXTURE(NewMachine, "each target of a batch follows its own video") {
  const io::Image images[] = {kScene.render(0), kScene.render(2), kScene.render(30),
                              kScene.render(32)};
  Tracker gpu = tracker(kSmall, 3);
  gpu.add(images[0].view(), kScene.truth(0), 1);
  gpu.add(images[0].view(), kScene.truth(0), 2);
  gpu.add(images[2].view(), kScene.truth(30), 0);
  gpu.remove(1);
  const ImageView next[] = {images[3].view(), images[1].view()};
  const auto results = gpu.track_videos(next);
  REQUIRE(results.size() == 2);
  CHECK(demo::overlap(results[0].box, kScene.truth(2)) > 0.6F);
  CHECK(demo::overlap(results[1].box, kScene.truth(32)) > 0.6F);
}

TEST_CASE_FIXTURE(NewMachine, "a sweep is one more graph and finds the target") {
  Parameters parameters = Parameters::preset("histogram");
  parameters.crop_side = 128;
  parameters.search_factor = 2.8F;
  Tracker gpu = tracker(parameters);
  const MovedTarget before(kScene, 20, 30);
  const MovedTarget after(kScene, 240, 160);
  gpu.add(before.image.view(), before.box);
  gpu.track(before.image.view());
  CHECK(recorded([&] { gpu.track(before.image.view()); }).calls ==
        Calls{"copy", "copy", "graph", "graph", "wait"});
  Result last = {};
  for (int frame = 0; frame < 10; ++frame) last = gpu.track(after.image.view())[0];
  CHECK(demo::overlap(last.box, after.box) > 0.7F);
}

TEST_CASE_FIXTURE(NewMachine, "tiles are timed once and the timing changes no box") {
  const auto first_result = [] {
    Tracker gpu = tracker(kSmall);
    gpu.add(kScene.render(0).view(), kScene.truth(0));
    return gpu.track(kScene.render(1).view())[0];
  };
  card.runs_timed_kernels = true;
  Result timed = {};
  CHECK(recorded([&] { timed = first_result(); }).timings > 0);
  CHECK(recorded([&] { CHECK(same(first_result(), timed)); }).timings == 0);

  card.runs_kernels = false;
  for (const auto& file : std::filesystem::directory_iterator(cache / "faftrack"))
    std::ofstream(file.path()) << "{\"cut";
  CHECK(recorded([] { tracker(kSmall); }).timings > 0);
  card.driver += 10;
  CHECK(recorded([] { tracker(kSmall); }).timings > 0);
}

TEST_CASE_FIXTURE(NewMachine, "a card is checked against the CPU once") {
  const auto make = [] { Tracker(Model::builtin(), {.parameters = kSmall}); };
  CHECK_FALSE(recorded(make).kernels.empty());
  CHECK(recorded(make).kernels.empty());
}

TEST_CASE_FIXTURE(NewMachine, "a state moves between the CPU and a GPU") {
  for (const Model& model : {Model::builtin(), Model::builtin_histogram()}) {
    CAPTURE(model.description());
    const Parameters parameters = film::light(model);
    Tracker cpu(model,
                {.device = {Device::Kind::kCpu}, .exact_cpu = true, .parameters = parameters});
    cpu.add(film::Frame(0).view(), film::truth(0));
    film::follow(cpu, 1, 2);
    const State from_cpu = cpu.save(0);

    Tracker gpu = tracker(parameters, 2);
    gpu.restore(from_cpu);
    CHECK(std::ranges::equal(gpu.save(0).bytes(), from_cpu.bytes()));
    CHECK(demo::overlap(film::follow(gpu, 2, 3)[0].box, film::follow(cpu, 2, 3)[0].box) > 0.97F);

    gpu.correct(0, film::Frame(2).view(), film::truth(2));
    const State from_gpu = gpu.save(0);
    gpu.restore(from_gpu);
    cpu.remove(0);
    cpu.restore(from_gpu);
    const std::span<const Result> both = gpu.track(film::Frame(3).view());
    CHECK(same(both[0], both[1]));
    CHECK(demo::overlap(both[0].box, film::follow(cpu, 3, 4)[0].box) > 0.97F);
  }
}

TEST_CASE_FIXTURE(NewMachine, "the public kernels match the references on a GPU") {
  trust_card();
  kernels::Checks checks({.device = {Device::Kind::kCuda}}, 2e-3);
  checks.convolutions();
  checks.pooling();
  checks.voting();
}

TEST_CASE_FIXTURE(NewMachine, "what stops a GPU is named") {
  card = {.capability = 70};
  CHECK_THROWS_WITH(tracker({}),
                    "cannot use cuda:0: emulated on the CPU, sm_70 is older than sm_75");
  CHECK(Tracker(Model::builtin()).device_name().starts_with("cpu"));
  card = {.driver = 12040};
  CHECK_THROWS_WITH(
      tracker({}),
      "cannot use cuda:0: the NVIDIA driver is for CUDA 12.4, but this build needs one for 13.1");
  card = {.capability = 130, .driver = 13000};
  CHECK_THROWS_WITH(
      tracker({}),
      "cannot use cuda:0: emulated on the CPU, sm_130 needs a build with CUDA_ARCHS=130");
  card = {.driver = 0};
  CHECK_THROWS_WITH(tracker({}), "cannot use cuda:0: there is no NVIDIA driver");
  for (const size_t megabytes : {1, 9, 17, 25}) {
    card = {.memory_bytes = megabytes << 20U, .runs_kernels = false};
    CHECK_THROWS_WITH(tracker({}), doctest::Contains("the GPU is out of memory"));
    CHECK(simt::device_bytes_in_use() == 0);
  }

  card = {.runs_kernels = false};
  const io::Image image = kScene.render(0);
  ImageView view = image.view();
  view.on_gpu = true;
  CHECK_THROWS_WITH(tracker(kSmall).add(view, kScene.truth(0)),
                    "the image is marked on_gpu, but is not in the memory of cuda:0");
}

}  // namespace
}  // namespace faf
