#include "tools/track/outputs.h"

#include <zlib.h>

#include <algorithm>

#include "tools/io/raw_frame.h"
#include "tools/io/text.h"
#include "tools/io/video_decoder.h"
#include "tools/track/draw.h"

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

}  // namespace

uint32_t checksum(std::string_view text, uint32_t before) {
  if (text.empty()) return before;  // zlib takes a null pointer for a request to start anew.
  return crc32_z(before, reinterpret_cast<const Bytef*>(text.data()), text.size());
}

std::string place_of(const fs::path& path) {
  const std::string name = path;
  if (name.empty() || name == "-" || name.starts_with("/dev/std") || io::is_address(name) ||
      fs::is_other(path))
    return "";
  return std::to_string(checksum(fs::weakly_canonical(fs::absolute(path)).string()));
}

Outputs::Outputs(const Job& job, Labels labels)
    : job_(job),
      labels_(std::move(labels)),
      format_(format_named(job.format)),
      file_(job.out),
      opening_(format_.header),
      written_{place_of(job.out), job.format},
      preview_(job.render.empty() ? nullptr : make_preview(job.render)) {
  check_distinct(job);
  if (!job.save_state.empty()) state_file_.emplace(job.save_state);
}

Outputs::~Outputs() {
  std::error_code ignored;
  if (state_file_) fs::remove(state_file_->unfinished(), ignored);  // Half a state is of no use.
}

void Outputs::protect(std::span<const fs::path> inputs) const {
  file_.protect(inputs);
  if (preview_) preview_->protect(inputs);
  if (state_file_) state_file_->protect(inputs);
}

void Outputs::carry_on(const Written& earlier, bool follows) {
  if (preview_ && (fs::exists(job_.render) || fs::exists(job_.render.string() + ".partial")))
    throw io::file_error(job_.render,
                         "it may show the frames up to the state; give a new --render");
  for (const fs::path& file : file_.files()) {
    if (earlier.bytes == 0 || !fs::exists(file)) continue;
    const std::string rows = io::read_file(file).substr(0, earlier.bytes);
    const bool intact = checksum(rows) == earlier.checksum;
    if (!intact && earlier.place != written_.place) continue;
    if (!intact || !follows || job_.format != earlier.format || !format_.row) {
      throw io::file_error(
          file,
          "it has the results up to the state, which this run cannot continue; give another --out");
    }
    opening_ = rows;
    // Those in the unfinished file stay in place, as there may be no other copy.
    if (file == file_.files().front()) {
      file_.keep(rows.size());
      opening_ = "";
      written_.bytes = earlier.bytes;
      written_.checksum = earlier.checksum;
    }
    return;
  }
}

void Outputs::write(std::string_view text) {
  file_.write(text);
  written_.bytes += text.size();
  written_.checksum = checksum(text, written_.checksum);
}

void Outputs::add(const io::Frame& frame, std::span<const Result> results,
                  double frames_per_second) {
  // Now, so that a bad path costs no work.
  if (state_file_) state_file_->start();
  if (preview_) {
    io::to_rgb(frame.pixels, canvas_);
    for (const Result& result : results) {
      const std::string number = results.size() > 1 ? std::to_string(result.target) : "";
      draw_result(canvas_, result, labels_.empty() ? number : labels_[result.target]);
    }
    draw_frame_number(canvas_, frame.number);
    preview_->add(canvas_, frame, frames_per_second);
  }
  if (opening_) write(*opening_);
  opening_.reset();
  if (!format_.row) return cvat_.add(frame, results);
  write(format_.rows(frame.number, results, labels_));
}

void Outputs::end(size_t total_frames) {
  if (opening_ || format_.row) return;
  cvat_.write(labels_, total_frames, [&](std::string_view text) { write(text); });
}

void Outputs::save(const State& state) {
  state_file_->write({reinterpret_cast<const char*>(state.bytes().data()), state.bytes().size()});
  state_file_->finish();
}

void Outputs::finish() {
  if (preview_) preview_->finish();
  file_.finish();
}

}  // namespace faf::track
