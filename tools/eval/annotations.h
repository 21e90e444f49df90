// The benchmarks' own kinds of file. The parsers throw std::invalid_argument.
#pragma once

#include "tools/io/box_text.h"
#include "tools/io/text.h"

namespace faf::eval {

// Numbers, on one line or on many: a flag for each frame, or a range of frames.
std::vector<double> parse_numbers(std::span<const io::Line> lines);

// NfS has an identifier, two corners and more on each line.
std::vector<io::Region> parse_nfs_truth(std::span<const io::Line> lines);

// A frame of a tracker's results. The first three marks have VOT's codes, and no box.
struct ResultRow {
  enum class Mark { kSkipped, kStart, kFailure, kBox } mark;
  io::Region region = {};
  std::optional<Status> status = {};
};

// A box file, or a VOT trajectory, which begins with the code of a start. Some formats omit
// lost frames, which are restored up to this many frames. So are those before the `start`.
std::vector<ResultRow> parse_results(std::span<const io::Line> lines, size_t frames = 0,
                                     size_t start = 0);
// The lines of text that the VOT toolkit's binary trajectory stands for.
std::vector<io::Line> unpack_trajectory(std::string_view bytes);
// Either form, by the extension. Its errors name the file.
std::vector<ResultRow> read_results(const std::filesystem::path& path, size_t frames = 0,
                                    size_t start = 0);

// Result files have no room for statuses, so these are beside them, a word on each line.
std::filesystem::path status_path(std::filesystem::path results);
std::vector<Status> parse_statuses(std::span<const io::Line> lines);

// The rows of `faftrack track --format jsonl` for one target. A row needs no status.
struct TrialRows {
  std::vector<size_t> frames;  // Evenly spaced, forwards or backwards. Never empty.
  std::vector<ResultRow> rows;
};
TrialRows parse_trial(std::span<const io::Line> lines);

}  // namespace faf::eval
