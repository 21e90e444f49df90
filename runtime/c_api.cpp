#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "faf/faf.h"
#include "faf/tracker.h"
#include "runtime/arguments.h"

struct faf_model {
  faf::Model model;
  std::string description = model.description();
};

struct faf_parameters {
  faf::Parameters parameters;
};

struct faf_state {
  faf::State state;
  std::string note = state.note();
};

struct faf_tracker {
  faf_tracker(const faf::Model& model, const faf::Options& options)
      : tracker(model, options), device_name(tracker.device_name()) {
    images.reserve(options.max_targets);
    results.reserve(options.max_targets);
  }

  faf::Tracker tracker;
  std::string device_name;
  std::vector<faf::ImageView> images;
  std::vector<faf_result> results;
};

namespace {

using faf::runtime::check_range;

static_assert(FAF_RGB == static_cast<int>(faf::PixelFormat::kRgb) &&
              FAF_BGRA == static_cast<int>(faf::PixelFormat::kBgra));
static_assert(FAF_LOST == static_cast<int>(faf::Status::kLost));

// Of a fixed size, as reporting an error must not fail.
thread_local char last_error[4096] = "";

faf_code failure(faf_code code, const char* cause) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s", cause);
  return code;
}

struct Needed {
  const char* name;
  const void* pointer;
};

// Runs the action if none of the pointers is null.
template <class Action>
faf_code guarded(std::initializer_list<Needed> needed, const Action& action) noexcept {
  try {
    for (const auto& [name, pointer] : needed) {
      if (pointer == nullptr) throw std::invalid_argument(std::string(name) + " is null");
    }
    action();
    return FAF_OK;
  } catch (const std::invalid_argument& error) {
    return failure(FAF_BAD_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return failure(FAF_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return failure(FAF_FAILED, error.what());
  } catch (...) {
    return failure(FAF_FAILED, "an unknown failure");
  }
}

#define NEED(argument) \
  Needed { #argument, argument }

faf::Options from_c(const faf_options& given) {
  faf::Options options = {faf::Device::parse(given.device != nullptr ? given.device : "auto"),
                          given.threads, given.max_targets != 0 ? given.max_targets : 1, given.seed,
                          given.exact_cpu != 0};
  if (given.parameters != nullptr) options.parameters = given.parameters->parameters;
  return options;
}

faf::ImageView from_c(const faf_image& image) {
  return {
      image.pixels,    image.width,  image.height,      static_cast<faf::PixelFormat>(image.format),
      image.row_bytes, image.chroma, image.on_gpu != 0, image.cuda_stream};
}

faf::Box from_c(const faf_box& box) { return {box.x, box.y, box.w, box.h}; }

faf_result to_c(const faf::Result& result) {
  const faf::Box& box = result.box;
  return {
      result.target, {box.x, box.y, box.w, box.h}, result.score, static_cast<int>(result.status)};
}

}  // namespace

const char* faf_last_error() { return last_error; }
const char* faf_version() { return faf::kVersion; }

faf_code faf_usable_cores(int* cores) {
  return guarded({NEED(cores)}, [&] { *cores = faf::usable_cores(); });
}

faf_code faf_usable_gpus(int* indices, int capacity, int* count) {
  return guarded({NEED(indices), NEED(count)}, [&] {
    const std::vector<int> gpus = faf::usable_gpus();
    *count = static_cast<int>(gpus.size());
    std::copy_n(gpus.begin(), std::clamp(capacity, 0, *count), indices);
  });
}

faf_code faf_model_open(const char* name, faf_model** model) {
  return guarded({NEED(name), NEED(model)},
                 [&] { *model = new faf_model{faf::Model::named(name)}; });
}

void faf_model_free(faf_model* model) { delete model; }

faf_code faf_model_description(const faf_model* model, const char** text) {
  return guarded({NEED(model), NEED(text)}, [&] { *text = model->description.c_str(); });
}

faf_code faf_model_fingerprint(const faf_model* model, const char** text) {
  return guarded({NEED(model), NEED(text)}, [&] { *text = model->model.fingerprint().c_str(); });
}

faf_code faf_model_parameters(const faf_model* model, faf_parameters** parameters) {
  return guarded({NEED(model), NEED(parameters)},
                 [&] { *parameters = new faf_parameters{model->model.parameters()}; });
}

faf_code faf_parameters_preset(const char* name, faf_parameters** parameters) {
  return guarded({NEED(name), NEED(parameters)},
                 [&] { *parameters = new faf_parameters{faf::Parameters::preset(name)}; });
}

void faf_parameters_free(faf_parameters* parameters) { delete parameters; }

faf_code faf_parameters_set(faf_parameters* parameters, const char* name, double value) {
  return guarded({NEED(parameters), NEED(name)}, [&] { parameters->parameters.set(name, value); });
}

faf_code faf_parameters_get(const faf_parameters* parameters, const char* name, double* value) {
  return guarded({NEED(parameters), NEED(name), NEED(value)},
                 [&] { *value = parameters->parameters.get(name); });
}

faf_code faf_tracker_create(const faf_model* model, const faf_options* options,
                            faf_tracker** tracker) {
  return guarded({NEED(model), NEED(tracker)}, [&] {
    *tracker = new faf_tracker(model->model, from_c(options != nullptr ? *options : faf_options{}));
  });
}

void faf_tracker_free(faf_tracker* tracker) { delete tracker; }

faf_code faf_tracker_device_name(const faf_tracker* tracker, const char** text) {
  return guarded({NEED(tracker), NEED(text)}, [&] { *text = tracker->device_name.c_str(); });
}

faf_code faf_tracker_add(faf_tracker* tracker, const faf_image* image, faf_box box, int video,
                         int* target) {
  return guarded({NEED(tracker), NEED(image), NEED(target)},
                 [&] { *target = tracker->tracker.add(from_c(*image), from_c(box), video); });
}

faf_code faf_tracker_restart(faf_tracker* tracker, int target, const faf_image* image,
                             faf_box box) {
  return guarded({NEED(tracker), NEED(image)},
                 [&] { tracker->tracker.restart(target, from_c(*image), from_c(box)); });
}

faf_code faf_tracker_correct(faf_tracker* tracker, int target, const faf_image* image,
                             faf_box box) {
  return guarded({NEED(tracker), NEED(image)},
                 [&] { tracker->tracker.correct(target, from_c(*image), from_c(box)); });
}

faf_code faf_tracker_remove(faf_tracker* tracker, int target) {
  return guarded({NEED(tracker)}, [&] { tracker->tracker.remove(target); });
}

faf_code faf_tracker_track(faf_tracker* tracker, const faf_image* images, int videos,
                           const faf_result** results, int* count) {
  return guarded({NEED(tracker), NEED(images), NEED(results), NEED(count)}, [&] {
    check_range("videos", videos, 1, faf::kMaxTargets);
    tracker->images.clear();
    for (const faf_image& image : std::span(images, videos))
      tracker->images.push_back(from_c(image));
    const std::span<const faf::Result> found = tracker->tracker.track_videos(tracker->images);
    tracker->results.resize(found.size());
    std::ranges::transform(found, tracker->results.begin(), to_c);
    *results = tracker->results.data();
    *count = static_cast<int>(found.size());
  });
}

faf_code faf_tracker_save(const faf_tracker* tracker, const int* targets, int count,
                          const char* note, faf_state** state) {
  return guarded({NEED(tracker), NEED(targets), NEED(state)}, [&] {
    *state = new faf_state{
        tracker->tracker.save(std::span(targets, std::max(count, 0)), note != nullptr ? note : "")};
  });
}

faf_code faf_tracker_restore(faf_tracker* tracker, const faf_state* state, int video, int* targets,
                             int capacity) {
  return guarded({NEED(tracker), NEED(state), NEED(targets)}, [&] {
    if (capacity < state->state.targets())
      throw std::invalid_argument("capacity is less than the number of the state's targets");
    std::ranges::copy(tracker->tracker.restore(state->state, video), targets);
  });
}

faf_code faf_state_load(const char* path, faf_state** state) {
  return guarded({NEED(path), NEED(state)},
                 [&] { *state = new faf_state{faf::State::load(path)}; });
}

faf_code faf_state_from_bytes(const void* bytes, size_t size, faf_state** state) {
  return guarded({NEED(bytes), NEED(state)}, [&] {
    *state = new faf_state{faf::State::from_bytes({static_cast<const std::byte*>(bytes), size})};
  });
}

void faf_state_free(faf_state* state) { delete state; }

faf_code faf_state_write(const faf_state* state, const char* path) {
  return guarded({NEED(state), NEED(path)}, [&] { state->state.write(path); });
}

faf_code faf_state_bytes(const faf_state* state, const void** bytes, size_t* size) {
  return guarded({NEED(state), NEED(bytes), NEED(size)}, [&] {
    *bytes = state->state.bytes().data();
    *size = state->state.bytes().size();
  });
}

faf_code faf_state_note(const faf_state* state, const char** text) {
  return guarded({NEED(state), NEED(text)}, [&] { *text = state->note.c_str(); });
}

faf_code faf_state_targets(const faf_state* state, int* count) {
  return guarded({NEED(state), NEED(count)}, [&] { *count = state->state.targets(); });
}

faf_code faf_state_model(const faf_state* state, faf_model** model) {
  return guarded({NEED(state), NEED(model)}, [&] {
    const std::optional<faf::Model> builtin = faf::Model::builtin_of(state->state);
    if (!builtin) throw std::runtime_error("the state was not saved with a built-in model");
    *model = new faf_model{*builtin};
  });
}

faf_code faf_state_parameters(const faf_state* state, faf_parameters** parameters) {
  return guarded({NEED(state), NEED(parameters)},
                 [&] { *parameters = new faf_parameters{state->state.parameters()}; });
}
