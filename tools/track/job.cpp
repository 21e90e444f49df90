#include "tools/track/job.h"

#include <chrono>
#include <exception>

#include "tools/io/wording.h"
#include "tools/track/bookmark.h"
#include "tools/track/input.h"

namespace faf::track {
namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<std::string> labels_for(std::vector<std::string> labels, size_t targets) {
  if (targets > kMaxTargets) throw io::bad_input("there are over {} targets", kMaxTargets);
  for (const std::string& label : labels) check_label(label);
  if (labels.size() == 1) labels.resize(targets, labels[0]);
  if (labels.empty() || labels.size() == targets) return labels;
  throw io::bad_input("there are {} labels for {} targets", labels.size(), targets);
}

std::optional<State> state_of(const Job& job) {
  return job.resume.empty() ? std::nullopt : std::optional(State::load(job.resume));
}

io::Reading reading_of(const Job& job, const std::optional<Bookmark>& bookmark) {
  io::Reading reading = job.reading;
  if (!job.resume.empty()) reading.range = resumed_range(job, bookmark);
  return reading;
}

class Run {
 public:
  Run(const Job& job, const Setup& setup)
      : job_(job),
        cores_(setup.options.threads == 0 ? usable_cores() : setup.options.threads),
        state_(state_of(job)),
        earlier_(state_ ? Bookmark::parse(state_->note()) : std::nullopt),
        reading_(reading_of(job, earlier_)),
        input_(job, reading_, cores_),
        targets_(state_ ? state_->targets() : input_.targets()),
        labels_(
            labels_for(job.labels.empty() && earlier_ ? earlier_->labels : job.labels, targets_)),
        outputs_(job, labels_),
        tracker_(state_ ? setup.model.resuming(*state_) : setup.model, options_from(setup)),
        frames_(input_.take_frames(tracker_)) {
    outputs_.protect(input_.files());
    outputs_.protect(setup.files);
    if (state_) tracker_.restore(*state_);
    if (earlier_)
      outputs_.carry_on(earlier_->written, earlier_->is_followed_by(job, reading_.range));
  }

  Summary complete(const std::function<void(size_t)>& on_frame) {
    std::exception_ptr failure;
    try {
      follow(on_frame);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    try {
      outputs_.end(frames_->total());
      if (reached_ && !job_.save_state.empty()) save_state();
      if (failure) std::rethrow_exception(failure);
      if (!reading_.range.last) input_.check_rows(frames_->total());
      outputs_.finish();
    } catch (const std::runtime_error& error) {
      if (outputs_.unfinished().empty()) throw;
      throw std::runtime_error(faf::format("{} (the rows so far are in {})", error.what(),
                                           outputs_.unfinished().string()));
    }
    return summary_;
  }

 private:
  Options options_from(const Setup& setup) const {
    Options options = setup.options;
    options.max_targets = static_cast<int>(targets_);
    // A tracker's threads wait for each other, so they are slow on cores that they share.
    if (cores_ > 1) {
      const int own = cores_ - std::min(input_.cores_for_decoding(), cores_ / 2);
      options.threads = options.threads == 0 ? std::min(own, kMaxDefaultThreads) : own;
    }
    if (!state_) return options;
    const Parameters saved = state_->parameters();
    if (saved.tracker != setup.model.parameters().tracker) {
      throw io::file_error(job_.resume, "it is of the {} tracker; give its --model", saved.tracker);
    }
    if (setup.default_parameters) options.parameters = saved;
    return options;
  }

  std::vector<Result> start(const io::Frame& frame) {
    if (earlier_) {
      io::check_same_size(job_.resume.string() + ": this input does not follow it", frame.pixels,
                          {nullptr, earlier_->width, earlier_->height});
    }
    if (state_) {
      const std::span<const Result> results = tracker_.track(frame.for_tracker);
      return {results.begin(), results.end()};
    }
    std::vector<Result> results;
    for (const Box& box : input_.start_boxes(frame.number))
      results.push_back({tracker_.add(frame.for_tracker, box), box, 1, Status::kTracked});
    return results;
  }

  void follow(const std::function<void(size_t)>& on_frame) {
    const size_t count = frames_->total() == 0 ? 0 : reading_.range.count(frames_->total());
    const double started = seconds_now();
    while (const io::Frame* const frame = frames_->next()) {
      reached_.reset();
      const double rate = frames_->frames_per_second() / static_cast<double>(reading_.range.step);
      if (summary_.frames == 0) {
        outputs_.add(*frame, start(*frame), rate);
      } else {
        outputs_.add(*frame, tracker_.track(frame->for_tracker, frames_->meanwhile()), rate);
      }
      reached_ = *frame;
      if (summary_.frames++ == 0) summary_.first_frame_seconds = seconds_now() - started;
      if (on_frame) on_frame(count);
    }
    summary_.later_frames_seconds = seconds_now() - started - summary_.first_frame_seconds;
  }

  void save_state() {
    const Bookmark bookmark = {place_of(job_.input),
                               reached_->number,
                               reading_.range.step,
                               reading_.range.reverse,
                               reached_->pixels.width,
                               reached_->pixels.height,
                               labels_,
                               outputs_.written()};
    outputs_.save(tracker_.save(tracker_.targets(), bookmark.note()));
  }

  const Job& job_;
  int cores_;
  std::optional<State> state_;
  std::optional<Bookmark> earlier_;
  io::Reading reading_;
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

Summary run(const Job& job, const Setup& setup, const std::function<void(size_t)>& on_frame) {
  return Run(job, setup).complete(on_frame);
}

}  // namespace faf::track
