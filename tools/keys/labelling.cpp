#include "tools/keys/labelling.h"

#include <chrono>

#include "runtime/arguments.h"
#include "tools/io/interrupt.h"
#include "tools/io/wording.h"
#include "tools/keys/timeline.h"
#include "tools/track/input.h"
#include "tools/track/outputs.h"

namespace faf::keys {
namespace {

using Clock = std::chrono::steady_clock;

bool picks_frames(const io::FrameRange& range) {
  return range.first || range.last || range.first_time || range.last_time || range.step > 1;
}

// The window reads far ahead and reads again, which neither a range nor a preview's sound allows.
bool needs_second_reader(const track::Job& job) {
  const bool picks = picks_frames(job.reading.range);
  if (can_be_read_again(job.input)) return picks || !job.render.empty();
  if (picks)
    throw std::invalid_argument(
        "with --keys, only a file or a folder takes --first, --last or --step");
  return false;
}

std::vector<int> keyed_on(const Keys& keys, size_t frame) {
  std::vector<int> targets;
  for (const auto& [number, target] : keys) {
    if (target.keys.contains(frame)) targets.push_back(number);
  }
  return targets;
}

track::Setup beside_decoder(track::Setup setup, const track::Input& input) {
  setup.options.threads = input.tracker_threads(setup.options.threads);
  return setup;
}

class Run {
 public:
  Run(const track::Job& job, const track::Setup& setup, const Keys& keys,
      const std::map<Stretch, Filled>& known)
      : job_(job),
        keys_(keys),
        two_readers_(needs_second_reader(job)),
        outputs_(job, labels_by_number(keys)),
        input_(job, job.reading, decoder_threads(setup.options), false),
        setup_(beside_decoder(setup, input_)),
        picked_(two_readers_ ? input_.take_frames() : nullptr),
        window_(job, decoder_threads(setup.options), two_readers_ ? nullptr : input_.take_frames()),
        timeline_(keys, known, setup_, window_) {
    std::vector<std::filesystem::path> files = input_.files();
    files.insert(files.end(), setup.files.begin(), setup.files.end());
    outputs_.protect(track::sources_of(job.input, std::move(files)));
    if (total() > 0) check_length(keys, total());
  }

  Labelled complete(const std::function<void(size_t)>& on_frame) {
    outputs_.conclude([&] { follow(on_frame); }, [&] { outputs_.end(total()); });
    return {summary_, timeline_.doubts()};
  }

 private:
  io::Frames& reader() const { return picked_ ? *picked_ : window_.reader(); }
  size_t total() const { return reader().total(); }

  const io::Frame* next() {
    if (picked_) return picked_->next();
    window_.keep_from(summary_.frames);
    return window_.find(summary_.frames);
  }

  void follow(const std::function<void(size_t)>& on_frame) {
    const io::FrameRange& range = job_.reading.range;
    const size_t count = total() == 0 ? 0 : range.count(total());
    const Clock::time_point started = Clock::now();
    while (const io::Frame* const frame = next()) {
      if (summary_.frames == 0) check_boxes(keys_, frame->pixels);
      const size_t number = frame->number;
      const std::span<const Result> results = timeline_.results_on(number);
      outputs_.add(picked_ ? *frame : window_.at(number), results,
                   reader().frames_per_second() / static_cast<double>(range.step),
                   keyed_on(keys_, number));
      ++summary_.frames;
      if (on_frame) on_frame(count);
    }
    if (summary_.frames == 0) throw io::Interrupted();  // Only a stream ends before its first.
    if (!range.last && !range.last_time) check_length(keys_, total());
    summary_.later_frames_seconds = std::chrono::duration<double>(Clock::now() - started).count();
  }

  const track::Job& job_;
  const Keys& keys_;
  bool two_readers_;
  track::Outputs outputs_;
  track::Input input_;
  track::Setup setup_;
  std::unique_ptr<io::Frames>
      picked_;  // The frames that are written, unless the window gives them.
  FrameWindow window_;
  Timeline timeline_;
  track::Summary summary_ = {0, timeline_.tracker().device_name(), timeline_.tracker().threads(), 0,
                             0};
};

}  // namespace

void check_boxes(const Keys& keys, const ImageView& image) {
  for (const auto& [number, target] : keys) {
    for (const auto& [frame, box] : target.keys) {
      try {
        if (box) runtime::check_box(*box, image);
      } catch (const std::invalid_argument& error) {
        throw io::bad_input("the key of target {} on frame {}: {}", number, frame, error.what());
      }
    }
  }
}

void check_length(const Keys& keys, size_t frames) {
  for (const auto& [number, target] : keys) {
    for (const auto& [frame, box] : target.keys) {
      if (box && frame >= frames) throw key_past_the_end(frame, frames);
    }
  }
}

Labelled label(const track::Job& job, const track::Setup& setup, const Keys& keys,
               const std::map<Stretch, Filled>& known,
               const std::function<void(size_t)>& on_frame) {
  const auto has_box = [](const auto& entry) { return !stretches_of(entry.second).empty(); };
  if (std::ranges::none_of(keys, has_box))
    throw std::invalid_argument("there is no key with a box");
  // As in a file, a target without a key does not exist.
  Keys used = keys;
  std::erase_if(used, [](const auto& entry) { return entry.second.keys.empty(); });
  return Run(job, setup, used, known).complete(on_frame);
}

}  // namespace faf::keys
