// The files of a data set, as Ultralytics' YOLO and as COCO lay them out.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "tools/io/image.h"

namespace faf::track {

struct Annotation {
  Result result;    // Its box is inside the image.
  size_t category;  // From 0.
  bool given;       // By a person.
};

class Annotations {
 public:
  virtual ~Annotations() = default;

  virtual void add(size_t frame, const io::Image& image, std::span<const Annotation> boxes) = 0;
  virtual void end() {}
};

std::unique_ptr<Annotations> yolo_annotations(const std::filesystem::path& folder,
                                              std::span<const std::string> classes);
std::unique_ptr<Annotations> coco_annotations(const std::filesystem::path& folder,
                                              std::span<const std::string> classes);

// Other tools use the same names, so only the mark tells who wrote a folder.
bool has_data_set_mark(const std::filesystem::path& folder);
// Of a file or folder, relative to the data set's own.
bool is_part_of_data_set(const std::filesystem::path& name);

}  // namespace faf::track
