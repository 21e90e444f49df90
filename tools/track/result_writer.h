// Results as the text of one format, whoever made them.
#pragma once

#include <functional>

#include "tools/track/cvat.h"
#include "tools/track/results.h"

namespace faf::track {

class ResultWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  // The results are of one frame in `step`. Throws for a label that a format cannot hold.
  ResultWriter(const Format& format, Labels labels, size_t step, Sink sink);

  // Before the first frame, if the text follows earlier rows: it has their fields, and no header.
  void continue_rows(bool timed) { timed_ = timed; }
  // The frame may lack some targets, unless the format is txt.
  void add(const Moment& moment, std::span<const Result> results);
  // Writes what the format holds back. `total` is the input's count of frames, or 0 if unknown.
  void end(size_t total);

  bool is_timed() const { return timed_.value_or(false); }

 private:
  const Format& format_;
  Labels labels_;
  Sink sink_;
  std::optional<bool> timed_;  // The first frame decides.
  CvatDocument cvat_;
};

}  // namespace faf::track
