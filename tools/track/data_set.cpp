#include "tools/track/data_set.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "tools/io/raw_frame.h"
#include "tools/io/wording.h"
#include "tools/track/data_set_annotations.h"
#include "tools/track/data_set_receipt.h"

namespace faf::track {
namespace {

namespace fs = std::filesystem;

// Inside the folder, which may be a mount point or the working directory.
constexpr const char* kDraft = "data.partial";

std::vector<fs::path> entries_of(const fs::path& folder) {
  return {fs::directory_iterator(folder), {}};
}

// Without links, and without a slash at its end.
fs::path real(const fs::path& path) {
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path));
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// Throws for anything that no run writes. Gives the files' names, without the draft's.
std::set<fs::path> own_files(const fs::path& folder) {
  std::set<fs::path> files;
  if (!fs::exists(folder)) return files;
  if (!fs::is_directory(folder))
    throw io::file_error(folder, "a data set needs a folder, not a file");
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path name = entry.path().lexically_relative(folder);
    if (*name.begin() == kDraft || name == kDataSetReceipt) continue;
    if (entry.is_symlink() || !is_part_of_data_set(name)) throw foreign_file(folder, name);
    if (!entry.is_directory()) files.insert(name);
  }
  return files;
}

void clip(float& start, float& length, int side) {
  if (start < 0) length += std::exchange(start, 0.0F);
  length = std::min(length, static_cast<float>(side) - start);
}

}  // namespace

DataSet::DataSet(std::string_view format, const fs::path& folder, std::string input, Labels labels)
    : format_(format), input_(std::move(input)), labels_(std::move(labels)) {
  const std::set<std::string> files = {".json", ".txt", ".yaml", ".zip"};
  if (folder.empty() || folder == "-" || files.contains(io::lower_case(folder.extension())))
    throw io::bad_input(
        "--format {} writes a folder with the frames in it; name one, as in --out data/", format);
  folder_ = real(folder);
  draft_ = folder_ / kDraft;
  const std::set<std::string> names(labels_.begin(), labels_.end());
  classes_.assign(names.begin(), names.end());
  if (classes_.empty()) classes_ = {kDefaultLabel};
}

DataSet::~DataSet() = default;

void DataSet::protect(const Sources& sources, std::vector<fs::path> others) const {
  others.insert(others.end(), sources.files.begin(), sources.files.end());
  for (const fs::path& path : others) {
    std::error_code unreachable;
    if (!path.empty() && lies_in(fs::weakly_canonical(fs::absolute(path), unreachable), folder_))
      throw io::file_error(path, "it lies in the data set's folder; choose another --out");
  }
  check_receipt(folder_, own_files(folder_), input_);
  own_files(draft_);
}

void DataSet::start() {
  io::make_folder(folder_, folder_);
  lock_ = io::Descriptor(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock_.get() < 0) throw io::system_file_error(folder_);
  io::lock_output(lock_, folder_);
  fs::remove_all(draft_);
  io::make_folder(draft_, folder_);
  annotations_ = (format_ == "yolo" ? yolo_annotations : coco_annotations)(draft_, classes_);
}

void DataSet::add(const io::Frame& frame, std::span<const Result> results,
                  std::span<const int> keyed) {
  if (!annotations_) start();
  std::vector<Annotation> boxes;
  for (Result result : results) {
    const bool given = std::ranges::binary_search(keyed, result.target);
    if (given && is_absent(result)) annotations_->add_gone(frame.number, result.target);
    if (result.status == Status::kLost) continue;
    clip(result.box.x, result.box.w, frame.pixels.width);
    clip(result.box.y, result.box.h, frame.pixels.height);
    if (result.box.w <= 0 || result.box.h <= 0) continue;
    const size_t category =
        labels_.empty()
            ? 0
            : std::ranges::lower_bound(classes_, labels_[result.target]) - classes_.begin();
    boxes.push_back({result, category, given});
  }
  if (boxes.empty()) return;
  io::to_rgb(frame.pixels, image_);
  annotations_->add(frame.number, image_, boxes);
}

void DataSet::end() {
  if (annotations_) annotations_->end();
}

void DataSet::finish() {
  write_receipt(draft_, own_files(draft_), input_);
  check_receipt(folder_, own_files(folder_), input_);
  for (const fs::path& earlier : entries_of(folder_)) {
    if (earlier != draft_) fs::remove_all(earlier);
  }
  for (const fs::path& part : entries_of(draft_)) fs::rename(part, folder_ / part.filename());
  fs::remove(draft_);
  annotations_.reset();
}

std::unique_ptr<DataSet> make_data_set(const std::string& format, const fs::path& folder,
                                       const std::string& input, const Labels& labels) {
  if (format.empty() || !format_named(format).is_data_set()) return nullptr;
  return std::make_unique<DataSet>(format, folder, input, labels);
}

}  // namespace faf::track
