#include "tools/track/data_set_annotations.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/io/box_text.h"
#include "tools/io/output_file.h"

namespace faf::track {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMark = "Model-labelled by faftrack";
constexpr const char* kImages = "images/train";
constexpr const char* kYoloLabels = "labels/train";
constexpr const char* kYoloIndex = "data.yaml";
constexpr const char* kCocoIndex = "annotations/instances_train.json";

// As CVAT names a video's frames.
std::string name_of(size_t frame) { return faf::format("frame_{:06}", frame); }

// Not an OutputFile, which would wait for the disk on every frame.
void put(const fs::path& path, std::string_view bytes) {
  io::make_folder(path.parent_path(), path);
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
    throw io::system_file_error(path);
}

void put_image(const fs::path& folder, size_t frame, const io::Image& image) {
  put(folder / kImages / (name_of(frame) + ".jpg"), io::encode_jpeg(image));
}

class Yolo final : public Annotations {
 public:
  Yolo(fs::path folder, std::span<const std::string> classes) : folder_(std::move(folder)) {
    // Trainers insist on a `val`. One video's frames are too alike to be split.
    std::string index = faf::format("# {}\ntrain: {}\nval: {}\nnames:\n", kMark, kImages, kImages);
    for (size_t number = 0; const std::string& name : classes)
      index += faf::format("  {}: {}\n", number++, nlohmann::json(name).dump());
    put(folder_ / kYoloIndex, index);
  }

  void add(size_t frame, const io::Image& image, std::span<const Annotation> boxes) override {
    std::string rows;
    const double width = image.width;
    const double height = image.height;
    for (const Annotation& annotation : boxes) {
      const Box& box = annotation.result.box;
      rows += faf::format("{} {:.7f} {:.7f} {:.7f} {:.7f}\n", annotation.category,
                          (box.x + box.w / 2.0) / width, (box.y + box.h / 2.0) / height,
                          box.w / width, box.h / height);
    }
    put_image(folder_, frame, image);
    put(folder_ / kYoloLabels / (name_of(frame) + ".txt"), rows);
  }

 private:
  fs::path folder_;
};

// Readers take an id of 0 for none, so ids count from 1.
class Coco final : public Annotations {
 public:
  Coco(fs::path folder, std::span<const std::string> classes)
      : folder_(std::move(folder)), index_(folder_ / kCocoIndex) {
    nlohmann::json categories;
    for (const std::string& name : classes)
      categories.push_back({{"id", categories.size() + 1}, {"name", name}, {"supercategory", ""}});
    io::make_folder(folder_ / kImages, folder_);
    index_.write(
        faf::format(R"({{"licenses":[],"categories":{},"annotations":[)", categories.dump()));
  }

  void add(size_t frame, const io::Image& image, std::span<const Annotation> boxes) override {
    put_image(folder_, frame, image);
    frames_.push_back(frame);
    width_ = image.width;
    height_ = image.height;
    for (const auto& [result, category, given] : boxes) {
      // Datumaro and CVAT look for the track among the attributes, and others beside them.
      index_.write(faf::format(
          R"({}{{"id":{},"image_id":{},"category_id":{},"bbox":[{}],"area":{},"iscrowd":0,"segmentation":[],)"
          R"("track_id":{},"attributes":{{"track_id":{},"key":{},"status":"{}","score":{}}}}})",
          boxes_ == 0 ? "\n" : ",\n", boxes_ + 1, frame + 1, category + 1, io::to_text(result.box),
          io::to_text(result.box.w * result.box.h), result.target, result.target, given,
          to_string(result.status), io::to_text(result.score)));
      ++boxes_;
    }
  }

  void add_gone(size_t frame, int target) override {
    gone_.push_back({{"track_id", target}, {"frame_index", frame}});
  }

  void end() override {
    index_.write("\n],\"images\":[");
    for (const size_t frame : frames_) {
      index_.write(faf::format(
          R"({}{{"id":{},"file_name":"{}.jpg","width":{},"height":{},"frame_index":{}}})",
          frame == frames_[0] ? "\n" : ",\n", frame + 1, name_of(frame), width_, height_, frame));
    }
    // As annotations, they would teach a detector boxes that are not there.
    const nlohmann::json info = {{"description", kMark}, {"gone", gone_}};
    index_.write(faf::format("\n],\"info\":{}}}\n", info.dump()));
    index_.finish();
  }

 private:
  fs::path folder_;
  io::OutputFile index_;
  std::vector<size_t> frames_;
  nlohmann::json gone_ = nlohmann::json::array();
  size_t boxes_ = 0;
  int width_ = 0, height_ = 0;
};

}  // namespace

std::unique_ptr<Annotations> yolo_annotations(const fs::path& folder,
                                              std::span<const std::string> classes) {
  return std::make_unique<Yolo>(folder, classes);
}

std::unique_ptr<Annotations> coco_annotations(const fs::path& folder,
                                              std::span<const std::string> classes) {
  return std::make_unique<Coco>(folder, classes);
}

bool is_part_of_data_set(const fs::path& name) {
  const std::string stem = name.stem();
  const size_t frame = io::parse_count(stem.substr(stem.find('_') + 1)).value_or(0);
  const std::array<fs::path, 5> files = {kYoloIndex, kCocoIndex,
                                         faf::format("{}.partial", kCocoIndex),
                                         fs::path(kImages) / (name_of(frame) + ".jpg"),
                                         fs::path(kYoloLabels) / (name_of(frame) + ".txt")};
  return std::ranges::any_of(files, [&](const fs::path& file) {
    return std::ranges::mismatch(name, file).in1 == name.end();
  });
}

}  // namespace faf::track
