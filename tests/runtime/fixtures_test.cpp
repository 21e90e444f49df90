// Files of each format, which every release must read as the first did. See
// tests/fixtures/README.md.
#include <zlib.h>

#include "tests/runtime/folder.h"
#include "tests/runtime/light_trackers.h"
#include "weights/model_file.h"

namespace faf::film {
namespace {

const std::filesystem::path kFixtures =
    "tests/fixtures";  // The tests run in the root of the checkout.

Model unpacked_model(const std::string& name) {
  auto* const file = gzopen((kFixtures / (name + ".safetensors.gz")).c_str(), "rb");
  std::vector<std::byte> bytes(8 << 20);
  const int length = gzread(file, bytes.data(), bytes.size());
  gzclose(file);
  REQUIRE(length > 0);
  const Folder temporary;
  temporary.put(std::span(bytes).first(length));
  return Model::load(temporary.path);
}

void check_near(const Result& result, const Box& box, float score) {
  CHECK(std::abs(result.box.x - box.x) < 0.02F);
  CHECK(std::abs(result.box.y - box.y) < 0.02F);
  CHECK(std::abs(result.box.w - box.w) < 0.02F);
  CHECK(std::abs(result.box.h - box.h) < 0.02F);
  CHECK(std::abs(result.score - score) < 0.001F);
}

// A later release may list other parameters, and more tensors.
void check_holds_all_of(const State& saved, const State& first) {
  CHECK(saved.parameters().values() == first.parameters().values());
  const weights::Safetensors file = weights::parse_safetensors(saved.bytes());
  for (const auto& [name, tensor] : weights::parse_safetensors(first.bytes()).tensors) {
    if (name != "checksum" && name != "lookout.accounted")  // Format 2 counts frames instead.
      CHECK(std::ranges::equal(expect_tensor(file, name, tensor.shape).bytes, tensor.bytes));
  }
}

struct Expected {
  const char* name;
  const char* fingerprint;
  Box started;  // On frame 1.
  float started_score;
  Box resumed[2];  // On frame 7, after a filter update.
  float resumed_scores[2];
};

constexpr Expected kExpected[] = {
    {"faf-1",
     "6a1573d9",
     {40.573F, 49.957F, 40.622F, 39.249F},
     0.8781F,
     {{49.869F, 54.421F, 40.128F, 34.858F}, {316.436F, 218.126F, 40.126F, 34.878F}},
     {0.8401F, 0.8560F}},
    {"histogram-1",
     "6e0d8a1f",
     {40.336F, 50.040F, 39.958F, 39.941F},
     0.5869F,
     {{49.874F, 52.548F, 39.661F, 39.596F}, {317.021F, 217.096F, 39.714F, 39.683F}},
     {0.5862F, 0.5866F}},
    {"faf-2",
     "8db9e290",
     {40.603F, 50.615F, 40.471F, 39.671F},
     0.9621F,
     {{54.268F, 56.457F, 38.963F, 37.363F}, {316.398F, 215.772F, 38.989F, 37.209F}},
     {0.9716F, 0.9668F}},
    {"histogram-2",
     "c639961e",
     {41.032F, 50.229F, 39.872F, 40.070F},
     1,
     {{54.740F, 56.317F, 39.047F, 39.265F}, {315.341F, 211.334F, 39.103F, 39.351F}},
     {1, 1}}};

void check_fixtures(const Expected& expected) {
  INFO(std::string(expected.name));
  const Model model = unpacked_model(expected.name);
  CHECK(model.fingerprint() == expected.fingerprint);
  const State state = State::load(kFixtures / (expected.name + std::string(".state")));
  CHECK(state.note() == "after frame 4");
  CHECK(state.parameters().search_factor == 2.2F);

  Tracker tracker(model, {.device = {Device::Kind::kCpu},
                          .max_targets = 2,
                          .seed = 11,
                          .exact_cpu = true,
                          .parameters = state.parameters()});
  tracker.add(Frame(0).view(), truth(0));
  check_near(follow(tracker, 1, 2).at(0), expected.started, expected.started_score);
  tracker.remove(0);

  const std::vector<int> targets = tracker.restore(state);
  REQUIRE(targets.size() == 2);
  check_holds_all_of(tracker.save(targets, state.note()), state);
  follow(tracker, 5, 7);
  for (const Result& result : tracker.track(Frame(7).view()))
    check_near(result, expected.resumed[result.target], expected.resumed_scores[result.target]);
}

TEST_CASE("models and states of each format give the boxes that they first gave") {
  for (const CpuInstructions most : {CpuInstructions::kAvx2, CpuInstructions::kBest}) {
    limit_cpu(most);
    for (const Expected& expected : kExpected) check_fixtures(expected);
  }
}

TEST_CASE("a model of format 2 keeps the parameters that were fitted to it") {
  CHECK(unpacked_model("faf-2").parameters().score_bias == -6.5F);
}

TEST_CASE_FIXTURE(Folder, "a model file that is too large or names a wrong preset is refused") {
  const auto refused = [&](const std::string& cause) {
    CHECK_THROWS_WITH(Model::load(path), ("model " + path.string() + ": " + cause).c_str());
  };
  const std::span<const std::byte> builtin = weights::builtin_faf_model();
  std::string bytes(reinterpret_cast<const char*>(builtin.data()), builtin.size());
  put(std::as_bytes(std::span(bytes.replace(bytes.find(R"("tuned")"), 7, R"("dcht" )"))));
  refused(R"(it names the unknown preset "dcht")");
  std::filesystem::resize_file(path, 257 << 20);
  refused("it is over the limit of 256 MB");
}

}  // namespace
}  // namespace faf::film
