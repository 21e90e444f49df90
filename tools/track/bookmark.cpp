#include "tools/track/bookmark.h"

#include <nlohmann/json.hpp>

#include "tools/io/digest.h"
#include "tools/io/file.h"

namespace faf::track {

// Saved states hold these names, so they never change.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Written, place, format, bytes, checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fingerprint, bytes, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedFlags, upright, accept_damage, exact)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bookmark, place, frame, step, reverse, width, height, labels,
                                   written)

namespace {

namespace fs = std::filesystem;

void take_flags(Job& job, const Bookmark& bookmark) {
  io::Reading& reading = job.reading;
  if (!job.has_step) reading.range.step = bookmark.step;
  if (!job.has_direction) reading.range.reverse = bookmark.reverse;
  if (job.labels.empty()) job.labels = bookmark.labels;
  const Written& written = bookmark.written;
  if (job.format.empty()) {
    const bool same_file = written.place == place_of(job.out);
    job.format = same_file ? written.format : format_for("", job.out, written.format);
  }
  if (!bookmark.flags) return;
  reading.upright = reading.upright && bookmark.flags->upright;
  reading.accept_damage = reading.accept_damage || bookmark.flags->accept_damage;
}

size_t frame_after(const Bookmark& bookmark, const Job& job) {
  const io::FrameRange& range = job.reading.range;
  if (range.step != bookmark.step || range.reverse != bookmark.reverse) {
    throw io::file_error(job.resume,
                         "it was saved with --step {}{}; give the same, or the frame to go on with",
                         bookmark.step, bookmark.reverse ? " and --reverse" : ", going forwards");
  }
  const bool ended = range.reverse ? bookmark.frame < range.first.value_or(0) + range.step
                                   : bookmark.frame + range.step > range.last.value_or(SIZE_MAX);
  if (ended)
    throw io::file_error(job.resume, "it was saved on frame {}, and no frame is left",
                         bookmark.frame);
  return bookmark.next_frame();
}

// Of many frames, only the sizes and the beginnings are read, so that saving stays quick.
uint32_t digest_of_frames(std::span<const fs::path> frames) {
  constexpr uintmax_t kLeastBytes = 4096;
  uint32_t digest = 0;
  for (const fs::path& frame : frames) {
    const uintmax_t size = fs::file_size(frame);
    const uintmax_t share = std::max(kLeastBytes, io::kMaxDigestedBytes / frames.size());
    digest =
        io::digest_of(frame, std::min(size, share), io::checksum(std::to_string(size), digest));
  }
  return digest;
}

}  // namespace

std::optional<Fingerprint> Fingerprint::of(const std::string& input, size_t frame, bool reverse,
                                           const std::optional<Fingerprint>& earlier) {
  if (place_of(input).empty()) return std::nullopt;
  try {
    const bool is_folder = fs::is_directory(input);
    const auto files = is_folder ? io::open_sequence(input).frames : std::vector<fs::path>{input};
    const size_t own = is_folder ? frame : 0;
    const fs::path& file = files.at(own);
    const uintmax_t size = earlier ? earlier->bytes : fs::file_size(file);
    auto passed = reverse ? std::span(files).subspan(own + 1) : std::span(files).first(own);
    if (earlier) passed = passed.first(std::min(passed.size(), earlier->passed_frames));
    return Fingerprint{size, io::digest_of(file, size), passed.size(), digest_of_frames(passed)};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<Bookmark> Bookmark::parse(const std::string& note) {
  try {
    // A bookmark has no fractions, and casting a huge one to a count is undefined.
    const auto is_whole = [](int, nlohmann::json::parse_event_t, const nlohmann::json& value) {
      return !value.is_number_float();
    };
    const auto json = nlohmann::json::parse(note, is_whole);
    auto bookmark = json.get<Bookmark>();
    bookmark.written.timed = json.at("written").value("timed", false);
    if (json.contains("flags")) bookmark.flags = json.at("flags").get<SavedFlags>();
    if (json.contains("fingerprint")) {
      const nlohmann::json& stored = json.at("fingerprint");
      bookmark.fingerprint = stored.get<Fingerprint>();
      bookmark.fingerprint->passed_frames = stored.value("passed_frames", size_t{0});
      bookmark.fingerprint->passed_digest = stored.value("passed_digest", uint32_t{0});
    }
    return bookmark.step > 0 ? std::optional(bookmark) : std::nullopt;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

std::string Bookmark::note() const {
  nlohmann::json json = *this;
  json["written"]["timed"] = written.timed;
  if (flags) json["flags"] = *flags;
  if (fingerprint) json["fingerprint"] = *fingerprint;
  if (fingerprint && fingerprint->passed_frames > 0) {
    json["fingerprint"]["passed_frames"] = fingerprint->passed_frames;
    json["fingerprint"]["passed_digest"] = fingerprint->passed_digest;
  }
  return json.dump();
}

bool Bookmark::is_of(const std::string& input) const {
  return names(input) &&
         (!fingerprint || fingerprint == Fingerprint::of(input, frame, reverse, fingerprint));
}

Job resumed(Job job, const std::optional<Bookmark>& bookmark, bool same_input) {
  if (bookmark) take_flags(job, *bookmark);
  if (same_input && bookmark->flags && bookmark->flags->upright != job.reading.upright)
    throw io::file_error(job.resume, "it was saved without --no-rotate, which moves the targets");
  io::FrameRange& range = job.reading.range;
  std::optional<size_t>& start = range.reverse ? range.last : range.first;
  if (start || (range.reverse ? range.last_time : range.first_time)) return job;
  if (!same_input) {
    const bool changed = bookmark && bookmark->names(job.input) && fs::exists(job.input);
    throw io::file_error(
        job.resume, "{}; give the frame to go on with, as in {}",
        changed ? "it was saved on other frames under this name" : "it was not saved on this input",
        range.reverse ? "--last 99" : "--first 0");
  }
  start = frame_after(*bookmark, job);
  return job;
}

}  // namespace faf::track
