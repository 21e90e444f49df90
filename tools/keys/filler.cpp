#include "tools/keys/filler.h"

#include <algorithm>

#include "tools/keys/frame_window.h"
#include "tools/keys/join.h"

namespace faf::keys {

Filler::Filler(const track::Setup& setup) : tracker_(setup.model, setup.options) {}

std::optional<Filled> Filler::fill(const Stretch& stretch, const track::Job& job,
                                   const OnStep& on_step) {
  FrameWindow frames(job, tracker_.threads());
  frames.keep_from(stretch.first);
  if (stretch.end_box) return fill(stretch, frames, on_step);
  return fill(stretch, frames, [&](const Step& step) {
    frames.keep_from(step.frame + 1);
    return on_step(step);
  });
}

std::optional<Filled> Filler::fill(const Stretch& stretch, FrameWindow& frames,
                                   const OnStep& on_step) {
  const size_t end = stretch.end.value_or(SIZE_MAX);
  if (end == stretch.first + 1) return Filled{key_result(stretch.first_box)};
  if (!stretch.end_box) return follow(frames, stretch.first, stretch.first_box, end - 1, on_step);
  // Each direction goes as far as the other's key, which shows how far it has drifted.
  const std::optional<Filled> forwards =
      follow(frames, stretch.first, stretch.first_box, end, on_step);
  if (!forwards) return std::nullopt;
  std::optional<Filled> backwards = follow(frames, end, *stretch.end_box, stretch.first, on_step);
  if (!backwards) return std::nullopt;
  std::ranges::reverse(*backwards);
  return join(*forwards, *backwards);
}

std::optional<Filled> Filler::follow(FrameWindow& frames, size_t from, const Box& box, size_t to,
                                     const OnStep& on_step) {
  for (const int earlier : tracker_.targets()) tracker_.remove(earlier);
  tracker_.add(frames.at(from).pixels, box);
  const bool backwards = to < from;
  Filled results = {key_result(box)};
  for (size_t number = from; number != to;) {
    number = backwards ? number - 1 : number + 1;
    const io::Frame* const frame = frames.find(number);
    if (frame == nullptr) break;
    results.push_back(tracker_.track(frame->pixels, frames.reader().meanwhile())[0]);
    if (!on_step({number, results.back(), backwards})) return std::nullopt;
  }
  return results;
}

}  // namespace faf::keys
