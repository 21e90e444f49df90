// A job's results, previews and saved state.
#pragma once

#include "tools/io/output_file.h"
#include "tools/track/data_set.h"
#include "tools/track/job.h"
#include "tools/track/preview.h"
#include "tools/track/replacing.h"
#include "tools/track/result_writer.h"

namespace faf::track {

// Stands for a file's or folder's path, without giving it away. Empty for a stream.
std::string place_of(const std::filesystem::path& path);

// Enough to recognise the text that a run has written.
struct Written {
  std::string place, format;
  size_t bytes = 0;
  uint32_t checksum = 0;
  bool timed = false;  // Its rows end in a time.
};

// How a resumed run stands to the one that saved the state.
struct Sequel {
  Written earlier;
  bool same_input = false;
  std::string difference = {};  // Why its rows cannot follow the earlier ones, if so.
};

class Outputs {
 public:
  // Creates nothing yet.
  Outputs(const Job& job, Labels labels);
  ~Outputs();

  // Throws unless it may replace all that its names stand for now.
  void protect(const Sources& sources) const;
  // Appends to the earlier run's rows if the result file has them, and throws rather than drop any.
  void carry_on(const Sequel& sequel);

  // Waits while a pipe's reader is behind. Throws if it has stalled after Ctrl-C.
  void await_reader() const { file_.await_reader(); }
  // `keyed` are the targets whose result a person gave, in order.
  void add(const io::Frame& frame, std::span<const Result> results, double frames_per_second,
           std::span<const int> keyed = {});
  // Writes what the format holds back, once, after the last frame or a failure.
  void end(size_t total_frames) { data_set_ ? data_set_->end() : writer_.end(total_frames); }
  void save(const State& state);
  // Does the work, then `wind_up` even if that failed, and gives the files their names if neither
  // did. An error says where the rows so far are.
  void conclude(const std::function<void()>& work, const std::function<void()>& wind_up);

  const Written& written() const { return written_; }

 private:
  void append_to(const std::filesystem::path& file, std::string rows, const Sequel& sequel);
  void write(std::string_view text);

  const Job& job_;
  Labels labels_;
  std::unique_ptr<DataSet> data_set_;  // In place of the file.
  io::OutputFile file_;
  Written written_;
  std::string carried_;  // Earlier rows, until the first frame.
  ResultWriter writer_;
  std::unique_ptr<Preview> preview_;
  std::optional<io::OutputFile> state_file_;
  io::Image canvas_;
};

}  // namespace faf::track
