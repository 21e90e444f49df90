#include "tools/track/job.h"

#include <chrono>

#include "tools/io/interrupt.h"
#include "tools/io/wording.h"
#include "tools/track/bookmark.h"
#include "tools/track/input.h"

namespace faf::track {
namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::optional<State> state_of(const Job& job) {
  return job.resume.empty() ? std::nullopt : std::optional(State::load(job.resume));
}

// With the state's model and parameters, wherever the user chose none.
Setup resumed(Setup setup, const Job& job, const State& state,
              const std::optional<Bookmark>& bookmark) {
  const Parameters saved = state.parameters();
  setup.model = setup.has_model ? setup.model.resuming(state)
                                : Model::builtin_of(state).value_or(setup.model);
  if (saved.tracker != setup.model.parameters().tracker)
    throw io::file_error(job.resume, "it is of the {} tracker; give its --model", saved.tracker);
  setup.options.parameters = setup.with_choices(saved);
  if (bookmark && bookmark->flags && bookmark->flags->exact) setup.options.exact_cpu = true;
  return setup;
}

class Run {
 public:
  Run(const Job& job, const Setup& setup)
      : state_(state_of(job)),
        earlier_(state_ ? Bookmark::parse(state_->note()) : std::nullopt),
        same_input_(earlier_ && earlier_->is_of(job.input)),
        job_(state_ ? resumed(job, earlier_, same_input_) : job),
        setup_(state_ ? resumed(setup, job, *state_, earlier_) : setup),
        cores_(setup.options.threads == 0 ? usable_cores() : setup.options.threads),
        input_(job_, job_.reading, cores_),
        targets_(state_ ? state_->targets() : input_.targets()),
        labels_(labels_for(job_.labels, targets_)),
        outputs_(job_, labels_),
        tracker_(setup_.model, options()),
        frames_(input_.take_frames(tracker_)) {
    std::vector<std::filesystem::path> files = input_.files();
    files.insert(files.end(), setup.files.begin(), setup.files.end());
    outputs_.protect(sources_of(job.input, std::move(files)));
    if (state_) tracker_.restore(*state_);
  }

  Summary complete(const std::function<void(size_t)>& on_frame) {
    const auto work = [&] {
      follow(on_frame);
      if (!range().last && !range().last_time) input_.check_rows(frames_->total());
      if (summary_.frames == 0) throw io::Interrupted();  // Only a stream ends before its first.
    };
    outputs_.conclude(work, [&] {
      outputs_.end(frames_->total());
      if (reached_ && !job_.save_state.empty()) save_state();
    });
    if (job_.reading.live) summary_.dropped = frames_->dropped();
    return summary_;
  }

 private:
  const io::FrameRange& range() const { return job_.reading.range; }

  Options options() const {
    Options options = setup_.options;
    options.max_targets = static_cast<int>(targets_);
    options.threads = input_.tracker_threads(options.threads);
    return options;
  }

  // The first thing that a resumed run does otherwise than the state's, if any.
  std::string change() const {
    for (const auto& [name, value] : state_->parameters().values()) {
      const float now = setup_.options.parameters->get(name);
      if (now != value) return faf::format("{} was {:g} and is now {:g}", name, value, now);
    }
    if (!earlier_ || !earlier_->flags) return "";
    if (earlier_->flags->exact != setup_.options.exact_cpu) return "--exact is new";
    return earlier_->labels == labels_ ? "" : "the labels are new";
  }

  void carry_on(const io::Frame& frame) {
    summary_.change = change();
    if (!earlier_) return outputs_.carry_on({});
    io::check_same_size(job_.resume.string() + ": this input does not follow it", frame.pixels,
                        {nullptr, earlier_->width, earlier_->height});
    // Under the first release's state, the same --preset may stand for other values by now.
    Sequel sequel = {earlier_->written, same_input_, earlier_->flags ? summary_.change : ""};
    if (same_input_ && (range().step != earlier_->step || range().reverse != earlier_->reverse ||
                        frame.number != earlier_->next_frame()))
      sequel.difference = "frames would be skipped or repeated";
    if (!same_input_ && earlier_->names(job_.input))
      sequel.difference = "its rows are of other frames under this name";
    outputs_.carry_on(sequel);
  }

  std::vector<Result> start(const io::Frame& frame) {
    if (state_) {
      carry_on(frame);
      const std::span<const Result> results = tracker_.track(frame.for_tracker);
      return {results.begin(), results.end()};
    }
    std::vector<Result> results;
    for (const Box& box : input_.start_boxes(frame.number))
      results.push_back({tracker_.add(frame.for_tracker, box), box, 1, Status::kTracked});
    return results;
  }

  void add(const io::Frame& frame, std::span<const Result> results) {
    const double rate = frames_->frames_per_second() / static_cast<double>(range().step);
    const bool given = summary_.frames == 0 && !state_;
    outputs_.add(frame, results, rate, given ? tracker_.targets() : std::vector<int>());
    summary_.doubts.add(results);
  }

  void follow(const std::function<void(size_t)>& on_frame) {
    const size_t count = frames_->total() == 0 ? 0 : range().count(frames_->total());
    const double started = seconds_now();
    while (const io::Frame* const frame = frames_->next()) {
      // Before the targets move, so that a stalled reader does not cost the state.
      outputs_.await_reader();
      reached_.reset();
      if (summary_.frames == 0) {
        add(*frame, start(*frame));
      } else {
        add(*frame, tracker_.track(frame->for_tracker, frames_->meanwhile()));
      }
      reached_ = *frame;
      if (summary_.frames++ == 0) summary_.first_frame_seconds = seconds_now() - started;
      if (on_frame) on_frame(count);
    }
    summary_.later_frames_seconds = seconds_now() - started - summary_.first_frame_seconds;
  }

  void save_state() {
    const Bookmark bookmark = {
        place_of(job_.input),
        reached_->number,
        range().step,
        range().reverse,
        reached_->pixels.width,
        reached_->pixels.height,
        labels_,
        outputs_.written(),
        SavedFlags{job_.reading.upright, job_.reading.accept_damage, setup_.options.exact_cpu},
        Fingerprint::of(job_.input, reached_->number, range().reverse)};
    outputs_.save(tracker_.save(tracker_.targets(), bookmark.note()));
  }

  std::optional<State> state_;
  std::optional<Bookmark> earlier_;
  bool same_input_;
  Job job_;
  Setup setup_;
  int cores_;
  Input input_;
  size_t targets_;
  std::vector<std::string> labels_;
  Outputs outputs_;
  Tracker tracker_;
  std::unique_ptr<io::Frames> frames_;
  std::optional<io::Frame> reached_;  // While the targets and the rows both stand at this frame.
  Summary summary_ = {0, tracker_.device_name(), tracker_.threads(), 0, 0};
};

}  // namespace

std::vector<std::string> labels_for(std::vector<std::string> labels, size_t targets) {
  if (targets > kMaxTargets) throw io::bad_input("there are over {} targets", kMaxTargets);
  if (labels.size() == 1) labels.resize(targets, labels[0]);
  if (labels.empty() || labels.size() == targets) return labels;
  throw io::bad_input("there are {} labels for {} targets", labels.size(), targets);
}

void StatusCounts::add(std::span<const Result> of_one_frame) {
  if (std::ranges::count(of_one_frame, Status::kLost, &Result::status) > 0) ++lost;
  if (std::ranges::count(of_one_frame, Status::kUncertain, &Result::status) > 0) ++uncertain;
}

std::string StatusCounts::text() const {
  if (lost + uncertain == 0) return "";
  return faf::format("lost on {}, uncertain on {}", io::counted(lost, "frame"), uncertain);
}

Summary run(const Job& job, const Setup& setup, const std::function<void(size_t)>& on_frame) {
  return Run(job, setup).complete(on_frame);
}

}  // namespace faf::track
