#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "faf/faf.h"
#include "tests/runtime/folder.h"
#include "tests/runtime/light_trackers.h"

namespace faf::film {
namespace {

using doctest::Contains;

void ok(faf_code code) { REQUIRE_MESSAGE(code == FAF_OK, std::string(faf_last_error())); }

void check_error(faf_code code, faf_code expected, const char* cause) {
  CHECK(code == expected);
  CHECK(faf_last_error() == Contains(cause));
}

faf_image image_of(const Frame& frame) {
  return {frame.view().pixels, kWidth, kHeight, FAF_RGB, 0, nullptr, 0, nullptr};
}
faf_box to_c(const Box& box) { return {box.x, box.y, box.w, box.h}; }

// One of each object, with one target.
struct Objects {
  Objects() {
    ok(faf_model_open("faf", &model));
    ok(faf_model_parameters(model, &parameters));
    for (const auto& [name, value] : light(Model::builtin()).values())
      ok(faf_parameters_set(parameters, std::string(name).c_str(), value));
    options = {"cpu", 1, 2, 9, 1, parameters};
    ok(faf_tracker_create(model, &options, &tracker));
    ok(faf_tracker_add(tracker, &image, box, 0, &target));
    ok(faf_tracker_save(tracker, &target, 1, "a note", &state));
  }
  Objects(const Objects&) = delete;
  Objects& operator=(const Objects&) = delete;
  ~Objects() {
    faf_model_free(model);
    faf_parameters_free(parameters);
    faf_tracker_free(tracker);
    faf_state_free(state);
  }

  Result track(int frame) const {
    const Frame next(frame);
    const faf_image view = image_of(next);
    const faf_result* results = nullptr;
    int count = 0;
    ok(faf_tracker_track(tracker, &view, 1, &results, &count));
    REQUIRE(count == 1);
    const faf_box& found = results->box;
    return {results->target,
            {found.x, found.y, found.w, found.h},
            results->score,
            static_cast<Status>(results->status)};
  }

  const Frame first{0};
  const faf_image image = image_of(first);
  const faf_box box = to_c(truth(0));
  faf_model* model = nullptr;
  faf_parameters* parameters = nullptr;
  faf_options options = {};
  faf_tracker* tracker = nullptr;
  faf_state* state = nullptr;
  int target = -1;
};

TEST_CASE_FIXTURE(Objects, "C gives the results of C++") {
  const Model builtin = Model::builtin();
  Tracker twin(builtin, {{Device::Kind::kCpu}, 1, 1, 9, true, light(builtin)});
  twin.add(first.view(), truth(0));
  const Result second = twin.track(Frame(1).view())[0];
  CHECK(same(track(1), second));
  ok(faf_tracker_correct(tracker, 0, &image, to_c(truth(5))));
  twin.correct(0, first.view(), truth(5));
  CHECK(same(track(6), twin.track(Frame(6).view())[0]));
  ok(faf_tracker_restart(tracker, 0, &image, box));
  CHECK(same(track(1), second));

  const void* bytes = nullptr;
  size_t size = 0;
  faf_state* copy = nullptr;
  const Folder temporary;
  ok(faf_state_bytes(state, &bytes, &size));
  ok(faf_state_from_bytes(bytes, size, &copy));
  ok(faf_state_write(copy, temporary.path.c_str()));
  faf_state_free(copy);
  ok(faf_state_load(temporary.path.c_str(), &copy));
  ok(faf_tracker_remove(tracker, 0));
  ok(faf_tracker_restore(tracker, copy, 0, &target, 1));
  faf_state_free(copy);
  CHECK(same(track(1), second));

  const auto text = [](auto function, auto object) {
    const char* given = nullptr;
    ok(function(object, &given));
    return std::string(given);
  };
  CHECK(text(faf_state_note, state) == "a note");
  CHECK(text(faf_model_description, model) == builtin.description());
  CHECK(text(faf_model_fingerprint, model) == builtin.fingerprint());
  CHECK(text(faf_tracker_device_name, tracker) == twin.device_name());
  CHECK(std::string(faf_version()) == kVersion);

  int count = -1;
  ok(faf_usable_cores(&count));
  CHECK(count == usable_cores());
  ok(faf_usable_gpus(&target, 1, &count));
  CHECK(count == std::ssize(usable_gpus()));
  faf_parameters* saved = nullptr;
  double side = 0;
  ok(faf_state_parameters(state, &saved));
  ok(faf_parameters_get(saved, "crop_side", &side));
  faf_parameters_free(saved);
  CHECK(side == 96);
  faf_model* saved_with = nullptr;
  const char* fingerprint = nullptr;
  ok(faf_state_model(state, &saved_with));
  ok(faf_model_fingerprint(saved_with, &fingerprint));
  CHECK(fingerprint == Model::builtin().fingerprint());
  faf_model_free(saved_with);
}

// Calls it with each pointer null in turn.
template <class... Parameter, class... Argument>
void check_nulls(faf_code (*function)(Parameter...), Argument... arguments) {
  const auto with_null_at = [&]<size_t... kPlace>(size_t chosen, std::index_sequence<kPlace...>) {
    return function((kPlace == chosen ? Argument{} : arguments)...);
  };
  const bool is_pointer[] = {std::is_pointer_v<Argument>...};
  for (size_t chosen = 0; chosen < sizeof...(Argument); ++chosen) {
    if (!is_pointer[chosen]) continue;
    check_error(with_null_at(chosen, std::index_sequence_for<Argument...>()), FAF_BAD_ARGUMENT,
                " is null");
  }
}

TEST_CASE_FIXTURE(Objects, "every C function refuses null pointers") {
  const char* text = nullptr;
  const void* bytes = nullptr;
  const faf_result* results = nullptr;
  size_t size = 0;
  double value = 0;
  int count = 0;
  check_nulls(faf_usable_cores, &count);
  check_nulls(faf_usable_gpus, &target, 1, &count);
  check_nulls(faf_model_open, "faf", &model);
  check_nulls(faf_model_description, model, &text);
  check_nulls(faf_model_fingerprint, model, &text);
  check_nulls(faf_model_parameters, model, &parameters);
  check_nulls(faf_parameters_preset, "fast", &parameters);
  check_nulls(faf_parameters_set, parameters, "voting", 1.0);
  check_nulls(faf_parameters_get, parameters, "voting", &value);
  check_nulls(faf_tracker_create, model, nullptr, &tracker);
  check_nulls(faf_tracker_device_name, tracker, &text);
  check_nulls(faf_tracker_add, tracker, &image, box, 0, &target);
  check_nulls(faf_tracker_restart, tracker, 0, &image, box);
  check_nulls(faf_tracker_correct, tracker, 0, &image, box);
  check_nulls(faf_tracker_remove, tracker, 0);
  check_nulls(faf_tracker_track, tracker, &image, 1, &results, &count);
  check_nulls(faf_tracker_save, tracker, &target, 1, nullptr, &state);
  check_nulls(faf_tracker_restore, tracker, state, 0, &target, 1);
  check_nulls(faf_state_load, "path", &state);
  check_nulls(faf_state_from_bytes, "bytes", size, &state);
  check_nulls(faf_state_write, state, "path");
  check_nulls(faf_state_bytes, state, &bytes, &size);
  check_nulls(faf_state_note, state, &text);
  check_nulls(faf_state_targets, state, &count);
  check_nulls(faf_state_parameters, state, &parameters);
  check_nulls(faf_state_model, state, &model);
  faf_model_free(nullptr);
  faf_parameters_free(nullptr);
  faf_tracker_free(nullptr);
  faf_state_free(nullptr);
  CHECK(track(1).status != Status::kLost);
}

TEST_CASE_FIXTURE(Objects, "C reports each kind of error with its cause and on its own thread") {
  check_error(faf_model_open("/no/model", &model), FAF_FAILED, "model /no/model: No such file");
  check_error(faf_state_from_bytes("0123456789", 10, &state), FAF_FAILED, "not a faftrack state");
  check_error(
      faf_parameters_preset("slow", &parameters), FAF_BAD_ARGUMENT,
      "there is no preset 'slow'; use tuned, fast, paper, atom, histogram, refined or dcht");
  check_error(faf_tracker_restore(tracker, state, 0, &target, 0), FAF_BAD_ARGUMENT, "capacity");
  check_error(faf_tracker_save(tracker, &target, -1, nullptr, &state), FAF_BAD_ARGUMENT,
              "from 1 to");
  faf_image odd = image;
  odd.format = 99;
  check_error(faf_tracker_add(tracker, &odd, box, 0, &target), FAF_BAD_ARGUMENT,
              "no pixel format 99");

  // These slots need some gigabytes of address space, and get one more than is in use.
  rlimit usual = {};
  REQUIRE(getrlimit(RLIMIT_AS, &usual) == 0);
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight = {pages * getpagesize() + (size_t{1} << 30U), usual.rlim_max};
  const faf_options huge = {"cpu", 1, kMaxTargets, 0, 0, nullptr};
  setrlimit(RLIMIT_AS, &tight);
  const faf_code code = faf_tracker_create(model, &huge, &tracker);
  setrlimit(RLIMIT_AS, &usual);
  std::thread([] { faf_usable_cores(nullptr); }).join();
  check_error(code, FAF_OUT_OF_MEMORY, "out of memory");
  CHECK(track(1).status != Status::kLost);
}

}  // namespace
}  // namespace faf::film
