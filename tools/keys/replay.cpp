#include "tools/keys/replay.h"

#include <algorithm>

#include "tools/io/raw_frame.h"
#include "tools/io/wording.h"
#include "tools/keys/key_file.h"
#include "tools/track/draw.h"
#include "tools/track/folder_preview.h"
#include "tools/track/input.h"
#include "tools/track/preview.h"
#include "tools/track/replacing.h"

namespace faf::keys {
namespace {

class Replay {
 public:
  Replay(const std::filesystem::path& file, Images images)
      : file_(file), tables_(io::parse_file(file, [&](std::span<const io::Line> lines) {
          return parse_targets(lines, images);
        })) {
    if (tables_.empty()) throw io::file_error(file, "it has no boxes");
    for (const auto& [target, table] : tables_) last_ = std::max(last_, table.rows.back().frame);
  }

  track::Labels labels() const {
    Keys named;
    for (const auto& [target, table] : tables_) named[target].label = table.label;
    return labels_by_number(named);
  }

  // `place` counts the frames that are drawn, which is all that a file without numbers can mean.
  std::vector<Result> results_on(size_t frame, size_t place) const {
    const size_t wanted = by_place() ? place : frame;
    std::vector<Result> results;
    for (const auto& [target, table] : tables_) {
      const auto row = std::ranges::lower_bound(table.rows, wanted, {}, &io::BoxRow::frame);
      const bool shown = row != table.rows.end() && row->frame == wanted && row->region.has_area();
      results.push_back(shown ? Result{target, row->region.box(), row->score.value_or(NAN),
                                       row->status.value_or(Status::kTracked)}
                              : track::absent(target));
    }
    return results;
  }

  // Throws if the boxes may be out of step with the frames.
  void check(const io::FrameRange& range, size_t drawn, size_t total) const {
    const bool cut_short = range.last || range.last_time;
    if (by_place() && drawn != last_ + 1 && !(cut_short && !range.reverse && drawn <= last_)) {
      throw io::file_error(file_,
                           "it has {} for {}; give the --first, --last and --step that made it",
                           io::counted(last_ + 1, "row"), io::counted(drawn, "frame"));
    }
    if (!cut_short && last_ >= total)
      throw io::file_error(file_, "it has a box on frame {}, but the input has {}, counted from 0",
                           last_, io::counted(total, "frame"));
  }

 private:
  bool by_place() const {
    return tables_.begin()->second.numbering == io::BoxTable::Numbering::kByPlace;
  }

  std::filesystem::path file_;
  std::map<int, io::BoxTable> tables_;
  size_t last_ = 0;
};

}  // namespace

void render(const track::Job& job, const std::filesystem::path& results,
            const std::function<void(size_t)>& on_frame) {
  const std::unique_ptr<track::Preview> preview = track::make_preview(job.render);
  track::Input input(job, job.reading, usable_cores(), false);
  std::vector<std::filesystem::path> files = input.files();
  files.push_back(results);
  track::check_replaceable(
      job.render,
      track::names_preview_folder(job.render) ? track::Content::kPictures : track::Content::kVideo,
      track::sources_of(job.input, std::move(files)));
  const Replay replay(results, input.folder().frames);
  const track::Labels labels = replay.labels();
  const io::FrameRange& range = job.reading.range;
  const std::unique_ptr<io::Frames> frames = input.take_frames();
  const size_t count = frames->total() == 0 ? 0 : range.count(frames->total());
  if (count > 0) replay.check(range, count, frames->total());

  io::Image canvas;
  size_t drawn = 0;
  while (const io::Frame* const frame = frames->next()) {
    io::to_rgb(frame->pixels, canvas);
    track::draw_results(canvas, frame->number, replay.results_on(frame->number, drawn++), labels);
    preview->add(canvas, *frame, frames->frames_per_second() / static_cast<double>(range.step));
    on_frame(count);
  }
  replay.check(range, drawn, frames->total());
  preview->finish();
}

}  // namespace faf::keys
