#include "tools/track/result_writer.h"

namespace faf::track {

ResultWriter::ResultWriter(const Format& format, Labels labels, size_t step, Sink sink)
    : format_(format), labels_(std::move(labels)), sink_(std::move(sink)), cvat_(step) {
  for (const std::string& label : labels_) check_label(label);
}

void ResultWriter::add(const Moment& moment, std::span<const Result> results) {
  if (!timed_) {
    timed_ = moment.seconds.has_value();
    sink_(format_.header(*timed_));
  }
  if (!format_.row) return cvat_.add(moment, results);
  Moment shown = moment;
  if (!*timed_) shown.seconds.reset();
  shown.has_time_column = *timed_;
  sink_(format_.rows(shown, results, labels_));
}

void ResultWriter::end(size_t total) {
  if (timed_ && !format_.row) cvat_.write(labels_, total, sink_);
}

}  // namespace faf::track
