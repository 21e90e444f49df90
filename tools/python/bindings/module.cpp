// The module faftrack._native. docs/python.md describes it.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "runtime/trackers/kinds.h"
#include "tools/python/bindings/gil.h"
#include "tools/python/bindings/kernels.h"
#include "tools/python/bindings/shared_tracker.h"

namespace faf::python {
namespace {

using namespace nb::literals;
using Path = std::filesystem::path;
using ModelName = std::variant<std::string, Path>;
using ModelChoice = std::variant<std::string, Path, Model>;
using Numbers = std::tuple<float, float, float, float>;
using Values = nb::typed<nb::dict, nb::str, nb::float_>;
using ReleasesGil = nb::call_guard<WithoutGil>;

Model to_model(const Model& model) { return model; }
Model to_model(const std::string& name) { return Model::named(name); }
Model to_model(const Path& path) { return Model::load(path); }
template <class... Kinds>
Model to_model(const std::variant<Kinds...>& choice) {
  const WithoutGil released;
  return std::visit([](const auto& kind) { return to_model(kind); }, choice);
}

Values to_dict(const Parameters& parameters) {
  nb::dict values;
  for (const auto& [name, value] : parameters.values()) values[nb::cast(name)] = value;
  return values;
}

Parameters changed(Parameters parameters, const nb::kwargs& values) {
  for (const auto [key, value] : values) {
    const auto name = nb::cast<std::string>(key);
    double number = 0;
    if (!nb::try_cast(value, number)) {
      const std::string message = name + " is " + nb::repr(value).c_str() +
                                  ", but is not an option, nor a parameter with a number";
      throw nb::type_error(message.c_str());
    }
    parameters.set(name, number);
  }
  return parameters;
}

Numbers box_of(const Result& r) { return {r.box.x, r.box.y, r.box.w, r.box.h}; }

using Fields = std::tuple<int, Numbers, float, Status>;
Fields fields_of(const Result& r) { return {r.target, box_of(r), r.score, r.status}; }

void bind_result(nb::module_& module) {
  nb::enum_<Status> status(module, "Status", nb::is_str(), "Each member equals its name as text.");
  const auto add = [&](const char* name, Status value, const char* meaning) {
    status.str_value(name, value, to_string(value), meaning);
  };
  add("TRACKED", Status::kTracked, "The target is in the box.");
  add("UNCERTAIN", Status::kUncertain, "A rival is nearly as good, or the score is under a half.");
  add("LOST", Status::kLost, "Nothing is learned, and the whole frame is searched.");
  status.def("__str__", [](Status self) { return to_string(self); });

  nb::class_<Result>(module, "Result", "Where one target is on one frame.")
      .def_ro("target", &Result::target, "The number that Tracker.add() gave it.")
      .def_prop_ro("box", box_of, "x, y, w, h: the top-left corner and the size, in pixels.")
      .def_ro("score", &Result::score, "The chance that the box overlaps the target by half.")
      .def_ro("status", &Result::status, "Tracked, uncertain or lost.")
      .def(
          "__eq__", [](const Result& a, const Result& b) { return fields_of(a) == fields_of(b); },
          nb::is_operator(), nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", [](const Result& r) { return nb::hash(nb::cast(fields_of(r))); })
      .def("__getstate__", fields_of)
      .def("__setstate__",
           [](Result* self, const Fields& fields) {
             const auto& [target, box, score, status] = fields;
             const auto [x, y, w, h] = box;
             new (self) Result{target, {x, y, w, h}, score, status};
           })
      .def("__repr__", [](const Result& r) {
        return nb::str(
                   "Result(target={}, box=({:.2f}, {:.2f}, {:.2f}, {:.2f}), score={:.3f}, "
                   "status='{}')")
            .format(r.target, r.box.x, r.box.y, r.box.w, r.box.h, r.score, to_string(r.status));
      });
}

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model", "Immutable weights, which any number of trackers may share.")
      .def(
          "__init__", [](Model* self, const ModelName& name) { new (self) Model(to_model(name)); },
          "name"_a = "faf", "'faf' and 'histogram' are built in. Anything else is a model file.")
      .def_prop_ro("description", &Model::description, "Its kind, size and preset.")
      .def_prop_ro("fingerprint", &Model::fingerprint, "The hash that ties a State to it.")
      .def_prop_ro(
          "parameters", [](const Model& self) { return to_dict(self.parameters()); },
          "Those of its preset, or those that were fitted to it.")
      .def_static(
          "builtin_file",
          [](std::string_view name) -> std::optional<nb::bytes> {
            const runtime::TrackerKind* const kind = runtime::find_kind(name);
            if (kind == nullptr) return std::nullopt;
            return nb::bytes(kind->builtin_model().data(), kind->builtin_model().size());
          },
          "name"_a, "The content of a built-in model's file, or None for any other name.")
      .def("__repr__", [](const Model& self) { return "<Model: " + self.description() + '>'; });
}

State state_from(const nb::bytes& content) {
  const std::span bytes(static_cast<const std::byte*>(content.data()), content.size());
  const WithoutGil released;
  return State::from_bytes(bytes);
}

nb::bytes bytes_of(const State& state) {
  return nb::bytes(state.bytes().data(), state.bytes().size());
}

void bind_state(nb::module_& module) {
  nb::class_<State>(module, "State", "What a tracker knew of some targets. See Tracker.save().")
      .def_static("load", State::load, "path"_a, ReleasesGil(),
                  "Reads a file. One that is cut, altered or too new raises RuntimeError.")
      .def_static("from_bytes", state_from, "content"_a, "The same for what bytes(state) gave.")
      .def("write", &State::write, "path"_a, ReleasesGil(), "Replaces the file in one step.")
      .def_prop_ro("count", &State::targets, "How many targets it holds.")
      .def_prop_ro("note", &State::note, "The text that was given to Tracker.save().")
      .def_prop_ro(
          "parameters", [](const State& self) { return to_dict(self.parameters()); },
          "Those of the tracker that saved it.")
      .def("__bytes__", bytes_of)
      .def("__getstate__", bytes_of)
      .def("__setstate__",
           [](State* self, const nb::bytes& content) { new (self) State(state_from(content)); })
      .def("__repr__", [](const State& self) {
        return nb::str("<State: count {}, {} bytes>").format(self.targets(), self.bytes().size());
      });
}

void construct(SharedTracker* self, const ModelChoice& choice,
               const std::optional<std::variant<std::string, State>>& preset,
               std::string_view format, std::string_view device, int threads, uint64_t seed,
               bool exact, std::optional<int> max_targets, const nb::kwargs& values) {
  const Model model = to_model(choice);
  Parameters parameters = model.parameters();
  if (preset) {
    const auto* const name = std::get_if<std::string>(&*preset);
    parameters = name ? Parameters::preset(*name) : std::get<State>(*preset).parameters();
  }
  Options options = {.device = Device::parse(device),
                     .threads = threads,
                     .max_targets = max_targets.value_or(1),
                     .seed = seed,
                     .exact_cpu = exact};
  if (preset || !values.empty()) options.parameters = changed(parameters, values);
  new (self) SharedTracker(model, options, to_format(format), !max_targets);
}

constexpr const char* kTrackerDoc = R"(Follows any number of targets through one video.

An image is a uint8 NumPy array or DLPack tensor, of shape (height, width) or
(height, width, 1, 3 or 4). A box is x, y, w, h: the top-left corner and the size, in pixels.
Calls release the GIL, and calls from several threads take turns.)";

constexpr const char* kConstructorDoc = R"(Args:
    model: 'faf', 'histogram', the path of a model file, or a Model.
    preset: 'tuned', 'fast', 'paper' or 'atom'; 'refined', 'histogram' or 'dcht'; or a State,
        for the parameters that it was saved with. By default, the one that the model names.
    format: 'rgb' or 'bgr', the order of a colour image's channels; or 'nv12' or 'nv12_bt709',
        for images of shape (height * 3 / 2, width).
    device: 'auto', 'cpu', 'cuda' or 'cuda:N'.
    threads: The caller's included. 0 takes the cores that the process may use, up to 8.
    seed: The same seed gives the same boxes.
    exact: On the CPU, convolve in float instead of 8-bit integers.
    max_targets: Allocate for this many at once, and refuse more. By default, grow as needed.
    **parameters: Changes to the preset, such as search_factor=6.)";

void bind_tracker(nb::module_& module) {
  using T = SharedTracker;
  nb::class_<T>(module, "Tracker", kTrackerDoc)
      .def("__init__", construct, "model"_a = "faf", nb::kw_only(), "preset"_a = nb::none(),
           "format"_a = "rgb", "device"_a = "auto", "threads"_a = 0, "seed"_a = 0,
           "exact"_a = false, "max_targets"_a = nb::none(), "parameters"_a, kConstructorDoc)
      .def("add", &T::add, "image"_a.none(), "box"_a,
           "Learns a target from its box on this image. Returns its number, the lowest free one.")
      .def("track", &T::track, "image"_a.none(),
           "Finds the targets on the next frame. Returns a result for each, in order of number.")
      .def("remove", &T::remove, "target"_a, "Forgets a target, and frees its number.")
      .def("restart", &T::restart, "target"_a, "image"_a.none(), "box"_a,
           "Forgets all about a target and learns it anew, as a new tracker would.")
      .def("correct", &T::correct, "target"_a, "image"_a.none(), "box"_a,
           "Says where a target really is on the frame just tracked. It keeps what it has learned.")
      .def("save", &T::save, "targets"_a = nb::none(), nb::kw_only(), "note"_a = "",
           "All that these targets know, or by default every target, with a note of your own.")
      .def("restore", &T::restore, "state"_a,
           "Adds a state's targets, and returns their numbers in the order of saving.")
      .def_prop_ro("targets", &T::targets, "The numbers in use, in order.")
      .def_prop_ro("device", &T::device, "The name of the processor that it runs on.")
      .def_prop_ro("threads", &T::threads, "How many threads it keeps busy.")
      .def_prop_ro("model", &T::model, "Its weights.")
      .def_prop_ro(
          "parameters", [](T& self) { return to_dict(self.parameters()); },
          "A copy of its parameters, by name.")
      .def("__repr__", [](T& self) {
        return nb::str("<Tracker: targets {}, on {}>").format(self.targets(), self.device());
      });
}

}  // namespace
}  // namespace faf::python

NB_MODULE(_native, module) {
  using namespace faf::python;
  nb::set_leak_warnings(false);  // They blame the module for what a program holds at its exit.
  module.attr("__version__") = faf::kVersion;
  module.def("devices", faf::describe_devices, ReleasesGil(),
             "One line for the CPU, and one for each GPU or for why there is none.");
  bind_result(module);
  bind_model(module);
  bind_state(module);
  bind_tracker(module);
  bind_kernels(module);
}
