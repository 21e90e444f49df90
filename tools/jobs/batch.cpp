#include "tools/jobs/batch.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "tools/io/box_text.h"
#include "tools/io/digest.h"
#include "tools/io/wording.h"
#include "tools/jobs/batch_list.h"
#include "tools/jobs/receipt.h"
#include "tools/track/outputs.h"

namespace faf::jobs {
namespace {

namespace fs = std::filesystem;

struct Video {
  std::string name;  // As the list first spells it.
  track::Job job;
};

fs::path normal(const fs::path& path) {
  return (path / "").lexically_normal().parent_path();  // Without a last slash.
}

// The same for each spelling of a path. A link to a video counts as another video.
fs::path identity(const fs::path& video) {
  std::error_code unreadable;
  const fs::path folder = fs::weakly_canonical(video.parent_path(), unreadable);
  return normal(unreadable ? video : folder / video.filename());
}

// It follows from the row alone, so that editing other rows renames nothing. A video under the
// list's folder keeps its place there. Any other is told from its namesakes by a hash.
fs::path output_stem(const fs::path& base, const fs::path& video) {
  const fs::path whole = normal(base / video);
  fs::path relative = whole.lexically_relative(base);
  if (relative != "." && *relative.begin() != "..") return relative;
  return faf::format("{}-{:08x}", whole.filename().string(), io::checksum(normal(video).string()));
}

Video start_video(const Batch& batch, const fs::path& base, const std::string& name) {
  Video video = {name, batch.common};
  const std::string stem = batch.folder / output_stem(base, name);
  video.job.format = track::format_for(batch.common.format, "");
  video.job.input = base / name;
  video.job.out = stem + std::string(track::format_named(video.job.format).extension);
  if (batch.render) video.job.render = stem + ".preview.mp4";
  return video;
}

std::vector<Video> read_videos(const Batch& batch) {
  const std::vector<Row> rows = parse_batch_list(io::read_lines(batch.list));
  const fs::path base = fs::canonical(fs::absolute(batch.list).parent_path());
  std::vector<Video> videos;
  std::map<fs::path, size_t> places;
  for (const Row& row : rows) {
    if (!row.label.empty()) {
      io::naming(faf::format("{}: line {}", batch.list.string(), row.line),
                 [&] { track::check_label(row.label); });
    }
    const auto [place, is_new] = places.emplace(identity(base / row.video), videos.size());
    if (is_new) videos.push_back(start_video(batch, base, row.video));
    track::Job& job = videos[place->second].job;
    job.boxes.push_back(row.box);
    job.labels.push_back(row.label);
  }
  for (Video& video : videos) {
    std::vector<std::string>& labels = video.job.labels;
    if (std::ranges::count(labels, "") == std::ssize(labels)) labels.clear();
    std::ranges::replace(labels, "", track::kDefaultLabel);
  }
  return videos;
}

std::vector<fs::path> outputs_of(const track::Job& job) {
  if (job.render.empty()) return {job.out};
  return {job.out, job.render};
}

Origin origin_of(const track::Job& job) {
  std::string recipe;
  for (const Box& box : job.boxes) recipe += faf::format("box {}\n", io::to_text(box));
  for (const std::string& label : job.labels) recipe += faf::format("label {}\n", label);
  const auto list = [input = fs::path(job.input)] {
    return fs::is_directory(input) ? io::open_sequence(input).frames : std::vector{input};
  };
  return {std::make_shared<Footage>(job.input, list), recipe, job.reading.accept_damage};
}

// One batch's previews can be another's videos.
void check_outputs_apart(const std::vector<Video>& videos) {
  std::map<fs::path, std::string> owners;
  std::error_code unreadable;  // Its own job reports that.
  for (const Video& video : videos)
    owners.emplace(fs::weakly_canonical(video.job.input, unreadable), "the video " + video.name);
  for (const Video& video : videos) {
    for (const fs::path& output : outputs_of(video.job)) {
      const auto [owner, is_free] =
          owners.emplace(fs::weakly_canonical(output, unreadable), "that of " + video.name);
      if (!is_free && !unreadable)
        throw io::file_error(output, "this output would overwrite " + owner->second);
    }
  }
}

// Counting a video's frames takes too long, so its bytes stand for them.
uintmax_t length_of(const track::Job& job) {
  constexpr uintmax_t kBytesPerFrame = 20000;
  try {
    return job.boxes.size() * (fs::is_directory(job.input)
                                   ? kBytesPerFrame * io::open_sequence(job.input).frames.size()
                                   : fs::file_size(job.input));
  } catch (const std::exception&) {
    return 0;  // Running the job reports why.
  }
}

std::string bound_text(std::optional<size_t> frame, std::optional<double> time, const char* none) {
  if (time) return faf::format("{} s", *time);
  return frame ? std::to_string(*frame) : none;
}

Settings settings_of(const io::Reading& reading) {
  const io::FrameRange& range = reading.range;
  return {{"--first", bound_text(range.first, range.first_time, "0")},
          {"--last", bound_text(range.last, range.last_time, "the end")},
          {"--step", std::to_string(range.step)},
          {"--reverse", range.reverse ? "on" : "off"},
          {"--no-rotate", reading.upright ? "off" : "on"}};
}

}  // namespace

void run(const Batch& batch, track::Setup setup, const Selection& selection) {
  const std::vector<Video> videos = io::naming(batch.list, [&] { return read_videos(batch); });
  check_outputs_apart(videos);
  const Receipts receipts = {.command = "batch", .allows_edits = true};
  std::vector<Origin> origins;
  std::mutex mutex;
  std::set<std::string> with_losses;
  const auto is_finished = [&](size_t job) {
    return receipts.are_finished(outputs_of(videos[job].job), origins[job]);
  };
  const auto follow = [&](size_t job, const track::Setup& own, const Step&) {
    receipts.make(outputs_of(videos[job].job), origins[job], [&] {
      if (track::run(videos[job].job, own).doubts.lost == 0) return;
      const std::scoped_lock lock(mutex);
      with_losses.insert(videos[job].name);
    });
  };
  Work work = {.folder = batch.folder,
               .settings = settings_of(batch.common.reading),
               .jobs = {},
               .unit = "videos",
               .finished = is_finished,
               .run = follow};
  for (const Video& video : videos) {
    work.jobs.push_back({video.name, length_of(video.job)});
    origins.push_back(origin_of(video.job));
  }
  setup.files.push_back(batch.list);
  run(work, setup, selection);
  if (!with_losses.empty()) io::say("A target was lost in " + io::some_of(with_losses));
}

}  // namespace faf::jobs
