// Saving and restoring targets.
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "runtime/state/state_file.h"
#include "tests/runtime/folder.h"
#include "tests/runtime/light_trackers.h"

namespace faf::film {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<std::byte>;
using doctest::Contains;
using Type = weights::Tensor::Type;

// A state's bytes, to be changed and given a right checksum again.
struct Forgery {
  explicit Forgery(const State& state) : bytes(state.bytes().begin(), state.bytes().end()) {}

  Forgery& edit(std::string_view from, std::string_view to) {
    const size_t at =
        std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()).find(from);
    REQUIRE((at != std::string_view::npos && from.size() == to.size()));
    std::memcpy(&bytes[at], to.data(), to.size());
    return *this;
  }

  template <class T>
  Forgery& fill(const std::string& name, T value) {
    const auto tensor = weights::parse_safetensors(bytes).tensors.at(name).bytes;
    for (size_t at = 0; at < tensor.size(); at += sizeof value)
      std::memcpy(bytes.data() + (&tensor[at] - bytes.data()), &value, sizeof value);
    return *this;
  }

  State sealed() {
    const uint32_t sum = runtime::checksum({bytes.data(), bytes.size() - 4});
    std::memcpy(&bytes[bytes.size() - 4], &sum, 4);
    return State::from_bytes(bytes);
  }

  Bytes bytes;
};

TEST_CASE("a run that is resumed on every frame equals an unbroken one") {
  for (const Model& model : both_models()) {
    CAPTURE(model.description());
    Tracker unbroken = started(model);
    // Its slots hold what other targets left there, and its seed and threads are others.
    Options options = light_options(model, 3);
    options.seed = 77;
    options.threads = 2;
    Tracker other(model, options);
    other.add(Frame(0).view(), truth(0, 1));
    other.add(Frame(0).view(), truth(0, 1));
    follow(other, 1, 9);
    other.remove(1);

    State state = unbroken.save(0);
    int lost = 0;
    Result expected = {};
    // The memory fills up, and the target is lost and then found elsewhere.
    for (int step = 1; step < 60; ++step) {
      const Frame frame(step < 36 ? step : step + 30, step >= 30 && step < 36);
      expected = unbroken.track(frame.view())[0];
      lost += expected.status == Status::kLost ? 1 : 0;
      REQUIRE(other.restore(State::from_bytes(state.bytes())) == std::vector{1});
      REQUIRE(same(other.track(frame.view())[1], expected));
      state = other.save(1);
      other.remove(1);
    }
    CHECK(lost >= 6);
    CHECK(expected.status != Status::kLost);
    CHECK(same(state, unbroken.save(0)));
  }
}

TEST_CASE("a state holds several targets with their parameters and a note") {
  for (const Model& model : both_models()) {
    Tracker tracker = started(model, 5, 2);
    tracker.add(Frame(4).view(), truth(4, 1));
    const std::string note("any\0bytes \"\xff\n", 13);
    const State state = State::from_bytes(tracker.save(std::vector{1, 0}, note).bytes());
    CHECK(state.targets() == 2);
    CHECK(state.note() == note);
    CHECK(tracker.save(0).note().empty());
    CHECK(state.parameters().values() == light(model).values());

    Tracker resumed(
        model,
        {.device = {Device::Kind::kCpu}, .max_targets = 3, .parameters = state.parameters()});
    CHECK(resumed.restore(state) == std::vector{0, 1});
    CHECK_THROWS_WITH(resumed.restore(state), "max_targets leaves room for 1 more, not for 2");
    const auto results = resumed.track(Frame(5).view());
    const auto expected = tracker.track(Frame(5).view());
    REQUIRE(results.size() == 2);
    CHECK(same(results[0], expected[1]));
    CHECK(same(results[1], expected[0]));

    CHECK_THROWS_WITH(resumed.save(2), "there is no target 2");
    CHECK_THROWS_AS(resumed.save(std::vector<int>{}), std::invalid_argument);
    CHECK_THROWS_WITH(resumed.save(std::vector{0}, std::string(2 << 20, 'x')),
                      "the note is over the limit of 1 MB");
  }
}

TEST_CASE("a state leaves out the unused sample slots") {
  const Model model = Model::builtin();
  const auto samples = [&](int end) {
    const State state = started(model, end).save(0);
    return weights::parse_safetensors(state.bytes()).tensors.at("samples").shape[0];
  };
  CHECK(samples(1) == 10);
  CHECK(samples(4) == 13);
}

TEST_CASE("parameters that shaped a state are binding and the others are the tracker's") {
  const Model model = Model::builtin();
  Tracker saver = started(model, 3);
  for (int i = 0; i < 3; ++i) saver.track(Frame(0, true).view());
  const State lost = saver.save(0);
  const auto with = [&](const char* name, double value) {
    Options options = light_options(model);
    options.parameters->set(name, value);
    return Tracker(model, options);
  };
  CHECK_THROWS_WITH(with("crop_side", 128).restore(lost),
                    "state: it was saved with crop_side at 96, but the tracker has 128");
  for (const auto& setting : {std::pair{"search_factor", 3},
                              {"context_margin", 1},
                              {"memory_slots", 40},
                              {"augmented_samples", 2},
                              {"fused_samples", 2}}) {
    CHECK_THROWS_WITH(with(setting.first, setting.second).restore(lost), Contains(setting.first));
  }
  // The state asks for sweeps, and this tracker has no plan for them.
  Tracker blind = with("max_sweeps", 0);
  blind.restore(lost);
  CHECK(blind.track(Frame(3).view())[0].status != Status::kLost);
}

// With a name changed, the state both lacks a row of the table and lists one that is not in it.
TEST_CASE("a state of format 1 loads after a parameter is added and another removed") {
  for (const char* const path :
       {"tests/fixtures/faf-1.state", "tests/fixtures/histogram-1.state"}) {
    const State stored = State::load(path);
    Parameters expected = stored.parameters();
    REQUIRE(expected.size_rate < 1);
    expected.size_rate = 1;
    const State older = Forgery(stored).edit("size_rate", "long_gone").sealed();
    CHECK(older.parameters().values() == expected.values());
    CHECK(older.targets() == 2);
  }
}

TEST_CASE("a state finds the built-in model that saved it") {
  const Model earlier = Model::load("weights/faf-0.1.safetensors");
  for (const Model& model : {earlier, Model::load("weights/histogram-0.1.safetensors"),
                             Model::builtin(), Model::builtin_histogram()}) {
    const std::optional<Model> found = Model::builtin_of(started(model).save(0));
    CHECK((found ? found->fingerprint() : "") == model.fingerprint());
  }
  CHECK_FALSE(Model::builtin_of(State::load("tests/fixtures/faf-1.state")));

  const State state = started(earlier).save(0);
  CHECK(Model::builtin().resuming(state).fingerprint() == earlier.fingerprint());
  // One that the user named by its path is never replaced.
  CHECK(Model::load("weights/faf.safetensors").resuming(state).fingerprint() !=
        earlier.fingerprint());
}

TEST_CASE("a state resumes with the implied value of a scalar that it lacks") {
  const Model model = Model::builtin_histogram();
  const State state = started(model, 4).save(0);
  const State zeroed = Forgery(state).fill("motion.velocity.x", 0.0F).sealed();
  REQUIRE(!same(state, zeroed));
  Tracker tracker(model, light_options(model));
  tracker.restore(Forgery(state).edit("motion.velocity.x", "motion.obsolete.x").sealed());
  CHECK(same(tracker.save(0), zeroed));
}

TEST_CASE_FIXTURE(Folder, "a cut or altered or newer or foreign state is refused by name") {
  const Model model = Model::builtin_histogram();
  const State state = started(model, 3).save(0);
  const auto refused = [&](const std::string& cause) {
    CHECK_THROWS_WITH_AS(State::load(path),
                         Contains(("state " + path.string() + ": " + cause).c_str()),
                         std::runtime_error);
  };
  refused("No such file");
  put({});
  refused("cut short");
  put(state.bytes().first(100));
  refused("the file is cut short");
  put(state.bytes().first(state.bytes().size() - 1));
  refused(R"(tensor "checksum" lies past the end of the file, which may be cut short)");
  put(Forgery(state).fill("centre.x", 5.0F).bytes);
  refused("its checksum is wrong");
  put(Forgery(state).edit(R"("faftrack_state":"2")", R"("faftrack_state":"3")").bytes);
  refused(R"(it has format version "3", but this release reads up to 2)");
  std::ofstream(path) << "120,80,64,48\n";
  refused("not a faftrack state");
  fs::resize_file(path, uintmax_t{5} << 30U);
  refused("it is over the limit of 4096 MB");

  state.write(path);
  CHECK_THROWS_WITH(Model::load(path), Contains("not a faftrack model"));
  Tracker tracker(Model::builtin(), light_options(Model::builtin()));
  CHECK_THROWS_WITH(tracker.restore(State::load(path)),
                    Contains((path.string() + ": it was saved with another model").c_str()));
  CHECK(tracker.track(Frame(0).view()).empty());
}

TEST_CASE("a change to any byte of a state is refused") {
  const State state = started(Model::builtin_histogram()).save(0);
  Bytes bytes = Forgery(state).bytes;
  ops::Random random = {3};
  // Most of them in the header, where the checksum is not the first to be asked.
  for (size_t at = 0; at < bytes.size(); at += 1 + random.next() % (at < 5000 ? 8 : 200)) {
    const auto flip = static_cast<std::byte>(1 + random.next() % 255);
    bytes[at] ^= flip;
    REQUIRE_THROWS_AS(State::from_bytes(bytes), std::runtime_error);
    bytes[at] ^= flip;
  }
}

void try_wild_values(const std::string& name, Type type, const auto& attempt) {
  if (type == Type::kI32) {
    for (const int value : {INT_MIN, -1, 0, 2, 31, 32, 1 << 20, INT_MAX}) attempt(name, value);
  } else if (type == Type::kF32) {
    for (const float value : {NAN, -3e38F, -1e9F, 0.0F, 1e-6F, 2.0F, 1e9F, 3e38F})
      attempt(name, value);
  } else if (type == Type::kF16) {
    for (const uint16_t bits : {0x7c00, 0x7bff, 0}) attempt(name, bits);
  }
}

TEST_CASE("wild values under a right checksum are refused or do no harm") {
  for (const Model& model : both_models()) {
    Tracker tracker = started(model, 4);
    const State state = tracker.save(0);
    tracker.remove(0);
    const Frame frame(4);
    int refused = 0;
    int tracked = 0;
    const auto attempt = [&](const std::string& name, auto value) {
      INFO(name, " = ", value);
      try {
        tracker.restore(Forgery(state).fill(name, value).sealed());
      } catch (const std::runtime_error&) {
        ++refused;
        REQUIRE(tracker.track(frame.view()).empty());
        return;
      }
      for (int i = 0; i < 3; ++i) {
        const Box box = tracker.track(frame.view())[0].box;
        REQUIRE(std::isfinite(box.x + box.y + box.w + box.h));
      }
      tracker.remove(0);
      ++tracked;
    };
    for (const auto& [name, tensor] : weights::parse_safetensors(state.bytes()).tensors)
      try_wild_values(name, tensor.type, attempt);
    CHECK(refused > 100);
    CHECK(tracked > 100);
    CHECK_THROWS_WITH(Forgery(state).fill("newest_slot", 1000).sealed(),
                      R"(state: tensor "newest_slot" holds 1000, which is out of range)");
    CHECK_THROWS_WITH(Forgery(state).edit(R"("size.x")", R"("size.z")").sealed(),
                      R"(state: tensor "size.x" is missing)");
  }
}

TEST_CASE_FIXTURE(Folder, "writing a state replaces the file whole or not at all") {
  const Model model = Model::builtin_histogram();
  const State first = started(model).save(0);
  const State second = started(model, 3).save(0);
  first.write(path);
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);

  // As on a full disk.
  rlimit usual = {};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit small = {1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string failure;
  try {
    second.write(path);
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  CHECK(failure == "cannot write state " + path.string() + ": File too large");
  CHECK(same(State::load(path), first));
  CHECK(files() == 1);

  fs::create_symlink(path, folder / "link");
  second.write(folder / "link");
  CHECK(same(State::load(path), second));
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  CHECK_THROWS_WITH(first.write(folder / "pipe"), Contains("it is not a regular file"));
  CHECK_THROWS_WITH(first.write(folder / "no/a.state"), Contains("no/a.state: No such file"));
  CHECK(files() == 3);
}

}  // namespace
}  // namespace faf::film
