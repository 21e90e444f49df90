// A box file's header row, which says how to read the rows under it.
#pragma once

#include "tools/io/box_columns.h"
#include "tools/io/box_table.h"

namespace faf::io {

class BoxHeader {
 public:
  // Empty unless the line names a box's columns.
  static std::optional<BoxHeader> of(const Line& line);
  // Whether a line that is no such header may still say that the columns are not x, y, w and h.
  static bool may_be_unknown(const Line& line);

  // These throw std::invalid_argument.
  void read(const Line& line, BoxTableBuilder& tables);
  void finish() const;

 private:
  using Fields = std::vector<std::string>;

  BoxHeader(const BoxColumns& columns, Fields headings, char separator);
  bool marks_absence(const Line& row) const;
  void settle_separator(const Line& row);
  void settle_numbering(const Fields& cells, BoxTableBuilder& tables);
  void check_time(const std::string& cell);

  BoxColumns columns_;
  char separator_;
  Fields names_;
  // Past the last column, if there is none.
  size_t frame_, time_, image_, target_, label_, score_, status_;
  bool is_mot_ = false;
  size_t rows_ = 0;
  std::string first_moment_;  // Of a file without frame numbers.
  std::optional<double> last_time_;
};

}  // namespace faf::io
