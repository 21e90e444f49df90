// A job's results, previews and saved state.
#pragma once

#include "tools/io/output_file.h"
#include "tools/track/cvat.h"
#include "tools/track/job.h"
#include "tools/track/preview.h"

namespace faf::track {

// zlib's CRC-32, which may carry on from that of the text before.
uint32_t checksum(std::string_view text, uint32_t before = 0);
// Stands for a file's or folder's path, without giving it away. Empty for a stream.
std::string place_of(const std::filesystem::path& path);

// Enough to recognise the text that a run has written.
struct Written {
  std::string place, format;
  size_t bytes = 0;
  uint32_t checksum = 0;
};

class Outputs {
 public:
  // Creates nothing yet.
  Outputs(const Job& job, Labels labels);
  ~Outputs();

  void protect(std::span<const std::filesystem::path> inputs) const;
  // If the result file starts with this earlier run's rows, they are kept, and the new ones follow.
  // That is refused unless this run `follows` that one.
  void carry_on(const Written& earlier, bool follows);

  void add(const io::Frame& frame, std::span<const Result> results, double frames_per_second);
  // Writes what the format holds back, once, after the last frame or a failure.
  void end(size_t total_frames);
  void save(const State& state);
  // Gives the other files their names.
  void finish();

  const Written& written() const { return written_; }
  std::filesystem::path unfinished() const { return file_.unfinished(); }

 private:
  void write(std::string_view text);

  const Job& job_;
  Labels labels_;
  const Format& format_;
  CvatDocument cvat_;
  io::OutputFile file_;
  std::optional<std::string> opening_;  // Until the first frame.
  Written written_;
  std::unique_ptr<Preview> preview_;
  std::optional<io::OutputFile> state_file_;
  io::Image canvas_;
};

}  // namespace faf::track
