// Whole tracks on a GPU. The emulator runs them too, smaller and shorter.
#include "tests/devices.h"
#include "tests/library/film.h"
#include "tests/trusted_card.h"
#include "tools/demo/scene.h"

namespace faf {
namespace {

using Path = std::vector<Result>;

float mean_overlap(const Path& a, const Path& b) {
  float sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += demo::overlap(a[i].box, b.at(i).box);
  return sum / static_cast<float>(b.size());
}

TEST_CASE("a GPU tracks as the CPU does" * doctest::test_suite("hardware")) {
  if (skipped(!has_gpu(), "there is no GPU")) return;
  const Model model = Model::builtin();
  Options options = {.device = {Device::Kind::kCuda}};
  int frames = 24;
  if (runtime::usable_gpu(0).name.starts_with("emulated")) {
    trust_card(0);
    options.parameters = film::light(model);
    frames = 4;
  }
  const film::Frame first(0);
  const auto follow_new = [&](Tracker& tracker) {
    return film::follow(tracker, 1, frames, tracker.add(first.view(), film::truth(0)));
  };
  Tracker single(model, options);
  const Path alone = follow_new(single);
  Tracker cpu(
      model, {.device = {Device::Kind::kCpu}, .exact_cpu = true, .parameters = options.parameters});
  CHECK(mean_overlap(alone, follow_new(cpu)) > 0.95F);

  // max_targets decides how sums are split, and so their last bits. The slot and the company do
  // not.
  options.max_targets = 3;
  Tracker several(model, options);
  several.add(first.view(), film::truth(0, 1));
  several.restore(several.save(0));
  const Path in_company = follow_new(several);
  CHECK(mean_overlap(in_company, alone) > 0.95F);
  for (const int target : several.targets()) several.remove(target);
  CHECK(film::same(follow_new(several), in_company));
}

}  // namespace
}  // namespace faf
