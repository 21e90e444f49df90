// A folder of frames and their boxes, to train a detector on. Like any output, it replaces an
// earlier one only when it is complete.
#pragma once

#include <memory>

#include "tools/io/frames.h"
#include "tools/io/image.h"
#include "tools/io/output_file.h"
#include "tools/track/replacing.h"
#include "tools/track/results.h"

namespace faf::track {

// Where YOLO and COCO differ.
class Annotations;

class DataSet {
 public:
  // Creates nothing yet.
  DataSet(std::string_view format, const std::filesystem::path& folder, std::string input,
          Labels labels);
  ~DataSet();

  // Throws unless the folder is new, empty or an unedited data set of this input, and holds no
  // input and none of the run's other outputs.
  void protect(const Sources& sources, std::vector<std::filesystem::path> others) const;

  // Lost targets are left out, and so is a frame that has no other.
  void add(const io::Frame& frame, std::span<const Result> results, std::span<const int> keyed);
  // Makes the unfinished folder readable, after the last frame or a failure.
  void end();
  void finish();
  std::filesystem::path unfinished() const { return annotations_ ? draft_ : ""; }

 private:
  void start();

  std::string format_, input_;
  std::filesystem::path folder_, draft_;
  Labels labels_;
  std::vector<std::string> classes_;  // Sorted, so that videos with the same labels agree.
  io::Descriptor lock_;
  std::unique_ptr<Annotations> annotations_;
  io::Image image_;
};

// Null for the formats that are text.
std::unique_ptr<DataSet> make_data_set(const std::string& format,
                                       const std::filesystem::path& folder,
                                       const std::string& input, const Labels& labels);

}  // namespace faf::track
