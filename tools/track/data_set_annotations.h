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
  // A person has said that the target is gone from this frame on.
  virtual void add_gone(size_t /*frame*/, int /*target*/) {}
  virtual void end() {}
};

std::unique_ptr<Annotations> yolo_annotations(const std::filesystem::path& folder,
                                              std::span<const std::string> classes);
std::unique_ptr<Annotations> coco_annotations(const std::filesystem::path& folder,
                                              std::span<const std::string> classes);

// Of a file or folder, relative to the data set's own.
bool is_part_of_data_set(const std::filesystem::path& name);

}  // namespace faf::track
