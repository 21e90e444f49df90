#include "tools/track/outputs.h"

#include <algorithm>

#include "tools/io/digest.h"
#include "tools/io/interrupt.h"
#include "tools/io/raw_frame.h"
#include "tools/io/text.h"
#include "tools/io/video_frames.h"
#include "tools/io/wording.h"
#include "tools/track/draw.h"
#include "tools/track/folder_preview.h"

namespace faf::track {
namespace {

namespace fs = std::filesystem;

void check_distinct(const Job& job) {
  std::vector<fs::path> taken;
  for (const fs::path& path : {job.out.empty() ? "-" : job.out, job.render, job.save_state}) {
    if (path.empty() || fs::is_other(path)) continue;
    const fs::path real = fs::weakly_canonical(fs::absolute(path));
    for (const fs::path& file : {real, fs::path(real.string() + ".partial")}) {
      if (std::ranges::count(taken, file) > 0) throw io::file_error(path, "two outputs share it");
      taken.push_back(file);
    }
  }
}

io::FileError cannot_continue(const fs::path& file, std::string_view cause) {
  return io::file_error(file, "this run cannot continue it, as {}; give another --out", cause);
}

}  // namespace

std::string place_of(const fs::path& path) {
  const std::string name = path;
  if (name.empty() || name == "-" || name.starts_with("/dev/std") || io::is_address(name) ||
      fs::is_other(path))
    return "";
  return std::to_string(io::checksum(fs::weakly_canonical(fs::absolute(path)).string()));
}

Outputs::Outputs(const Job& job, Labels labels)
    : job_(job),
      labels_(std::move(labels)),
      data_set_(make_data_set(job.format, job.out, job.input, labels_)),
      file_(data_set_ ? "/dev/null" : job.out),
      written_{place_of(job.out), format_for(job.format, job.out)},
      writer_(format_named(written_.format), labels_, job.reading.range.step,
              [this](std::string_view text) { write(text); }),
      preview_(job.render.empty() ? nullptr : make_preview(job.render)) {
  check_distinct(job);
  if (!job.save_state.empty()) state_file_.emplace(job.save_state);
}

Outputs::~Outputs() {
  std::error_code ignored;
  if (state_file_) fs::remove(state_file_->unfinished(), ignored);  // Half a state is of no use.
}

void Outputs::protect(const Sources& sources) const {
  if (data_set_) {
    data_set_->protect(sources, {job_.render, job_.save_state});
  } else {
    check_replaceable(job_.out, Content::kText, sources);
  }
  if (state_file_) check_replaceable(job_.save_state, Content::kState, sources);
  if (!preview_) return;
  const Content drawn = names_preview_folder(job_.render) ? Content::kPictures : Content::kVideo;
  check_replaceable(job_.render, drawn, sources);
}

void Outputs::carry_on(const Sequel& sequel) {
  if (preview_ && (fs::exists(job_.render) || fs::exists(job_.render.string() + ".partial")))
    throw io::file_error(job_.render,
                         "it may show the frames up to the state; give a new --render");
  if (data_set_ && (fs::exists(job_.out) || sequel.earlier.place == written_.place))
    throw cannot_continue(job_.out, "a data set takes no more frames");
  const Written& earlier = sequel.earlier;
  const std::vector<fs::path> files = file_.files();
  if (files.empty()) return;
  const bool same_place = earlier.place == written_.place;
  for (const fs::path& file : files) {
    if (!fs::exists(file) || (file != files.back() && fs::is_empty(file))) continue;
    std::string rows = io::read_file(file);
    if (earlier.bytes > 0 && rows.size() >= earlier.bytes &&
        io::checksum(std::string_view(rows).substr(0, earlier.bytes)) == earlier.checksum)
      return append_to(file, std::move(rows), sequel);
    if (same_place) throw cannot_continue(file, "it has changed since the state was saved");
    if (file == files.back() && !rows.empty())
      throw cannot_continue(file, "it has other rows than those up to the state");
  }
  if (same_place) throw cannot_continue(job_.out, "the rows up to the state are no longer there");
}

void Outputs::append_to(const fs::path& file, std::string rows, const Sequel& sequel) {
  const Written& earlier = sequel.earlier;
  const fs::path named = file_.files().back();
  const bool is_unfinished = file != named;
  if (!sequel.difference.empty()) throw cannot_continue(file, sequel.difference);
  if (written_.format != earlier.format)
    throw cannot_continue(file, "its format is " + earlier.format);
  if (!format_named(earlier.format).row)
    throw cannot_continue(file, "its format takes no more rows");
  // Only a broken try at this very run is made up for.
  if (rows.size() > earlier.bytes && !(is_unfinished && sequel.same_input))
    throw cannot_continue(file, "it has rows from after the state");
  if (is_unfinished && fs::exists(named) && fs::last_write_time(named) > fs::last_write_time(file))
    throw cannot_continue(named, "it is newer than its .partial file");
  writer_.continue_rows(earlier.timed);
  if (is_unfinished) {
    // They stay in place, as there may be no other copy.
    file_.keep(earlier.bytes);
    written_.bytes = earlier.bytes;
    written_.checksum = earlier.checksum;
  } else {
    carried_ = std::move(rows);
  }
}

void Outputs::write(std::string_view text) {
  file_.write(text);
  written_.bytes += text.size();
  written_.checksum = io::checksum(text, written_.checksum);
  written_.timed = writer_.is_timed();
}

void Outputs::add(const io::Frame& frame, std::span<const Result> results, double frames_per_second,
                  std::span<const int> keyed) {
  // Now, so that a bad path costs no work.
  if (state_file_) state_file_->start();
  if (preview_) {
    io::to_rgb(frame.pixels, canvas_);
    draw_results(canvas_, frame.number, results, labels_);
    preview_->add(canvas_, frame, frames_per_second);
  }
  if (data_set_) return data_set_->add(frame, results, keyed);
  if (!carried_.empty()) write(std::exchange(carried_, {}));
  writer_.add({frame.number, frame.time, frame.pixels.width, frame.pixels.height, keyed}, results);
}

void Outputs::save(const State& state) {
  state_file_->write({reinterpret_cast<const char*>(state.bytes().data()), state.bytes().size()});
  state_file_->finish();
}

void Outputs::conclude(const std::function<void()>& work, const std::function<void()>& wind_up) {
  std::exception_ptr failure;
  try {
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  try {
    wind_up();
    if (failure) std::rethrow_exception(failure);
    if (preview_) preview_->finish();
    if (data_set_) data_set_->finish();
    file_.finish();
  } catch (const std::exception& error) {
    const fs::path unfinished = data_set_ ? data_set_->unfinished() : file_.unfinished();
    if (unfinished.empty()) throw;
    throw std::runtime_error(
        faf::format("{} (the rows so far are in {})", io::cause_of(error), unfinished.string()));
  }
}

}  // namespace faf::track
