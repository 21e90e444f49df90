#include "tools/track/bookmark.h"

#include <nlohmann/json.hpp>

#include "tools/io/file.h"

namespace faf::track {

// Saved states hold these names, so they never change.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Written, place, format, bytes, checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bookmark, place, frame, step, reverse, width, height, labels,
                                   written)

std::optional<Bookmark> Bookmark::parse(const std::string& note) {
  try {
    // A bookmark has no fractions, and casting a huge one to a count is undefined.
    const auto is_whole = [](int, nlohmann::json::parse_event_t, const nlohmann::json& value) {
      return !value.is_number_float();
    };
    return nlohmann::json::parse(note, is_whole).get<Bookmark>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

std::string Bookmark::note() const { return nlohmann::json(*this).dump(); }

bool Bookmark::is_followed_by(const Job& job, const io::FrameRange& range) const {
  if (place.empty() || place != place_of(job.input)) return true;
  return range.step == step && range.reverse == reverse &&
         (reverse ? range.last == frame - step : range.first == frame + step);
}

io::FrameRange resumed_range(const Job& job, const std::optional<Bookmark>& bookmark) {
  io::FrameRange range = job.reading.range;
  std::optional<size_t>& start = range.reverse ? range.last : range.first;
  if (start) return range;
  if (!bookmark || bookmark->place.empty() || bookmark->place != place_of(job.input)) {
    throw io::file_error(job.resume,
                         "it was not saved on this input; give the frame to go on with, as in {}",
                         range.reverse ? "--last 99" : "--first 0");
  }
  if (range.step != bookmark->step || range.reverse != bookmark->reverse) {
    throw io::file_error(job.resume,
                         "it was saved with --step {}{}; give the same, or the frame to go on with",
                         bookmark->step, bookmark->reverse ? " and --reverse" : ", going forwards");
  }
  const bool ended = range.reverse ? bookmark->frame < range.first.value_or(0) + range.step
                                   : bookmark->frame + range.step > range.last.value_or(SIZE_MAX);
  if (ended)
    throw io::file_error(job.resume, "it was saved on frame {}, and no frame is left",
                         bookmark->frame);
  start = range.reverse ? bookmark->frame - range.step : bookmark->frame + range.step;
  return range;
}

}  // namespace faf::track
