#include "tools/track/replacing.h"

#include <sys/stat.h>

#include <algorithm>

#include "tools/io/box_header.h"
#include "tools/io/fields.h"
#include "tools/io/key_file_name.h"
#include "tools/io/output_file.h"
#include "tools/io/text.h"
#include "tools/io/video_frames.h"
#include "tools/track/folder_preview.h"

namespace faf::track {
namespace {

namespace fs = std::filesystem;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

std::string head_of(const fs::path& file) {
  std::string head(size_t{64} << 10U, '\0');
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw io::system_file_error(file);
  head.resize(stream.read(head.data(), std::ssize(head)).gcount());
  return head;
}

// In any encoding. A Y4M video of light pictures has no control codes either.
bool is_text(std::string_view head) {
  const auto is_code = [](unsigned char c) { return c < '\t' || (c > '\r' && c < '\x1a'); };
  return head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") ||
         (std::ranges::none_of(head, is_code) && !head.starts_with("YUV4MPEG"));
}

bool is_named_as_footage(const fs::path& path) {
  return is_among(io::lower_case(path.extension()),
                  {".mp4", ".m4v", ".mov",  ".mkv", ".webm",     ".avi",  ".wmv", ".flv", ".mpg",
                   ".mts", ".y4m", ".m3u8", ".yuv", ".ffconcat", ".jpeg", ".jpg", ".png", ".bmp",
                   ".gif", ".tif", ".tiff", ".pnm", ".webp",     ".ppm",  ".pgm"});
}

// UAV123, TrackingNet and NfS call a truth file after its sequence, so only its place tells.
bool lies_among_truth(const fs::path& file) {
  const fs::path folder = file.parent_path();
  if (is_among(folder.filename().string(), {"30", "240"}) && fs::is_directory(folder / file.stem()))
    return true;
  for (const fs::path& above : {folder, folder.parent_path()}) {
    for (const char* const frames : {"data_seq", "frames", "zips", "sequences"}) {
      if (above.filename() == "anno" && fs::is_directory(above.parent_path() / frames)) return true;
    }
  }
  return false;
}

// Under any name: CVAT's own export, COCO JSON, or numbered boxes without the status that all our
// tables have.
bool holds_keys(std::string head) {
  // What is left is ASCII, whatever the encoding and wherever the head was cut.
  std::erase_if(head, [](unsigned char c) { return c == 0 || c > '~'; });
  const auto has = [](const std::string& text, const char* word) {
    return text.find(word) != std::string::npos;
  };
  if (has(head, "<dumped>") || has(head, R"("images":)") || has(head, R"("image_id":)"))
    return true;
  const auto has_header_of_keys = [&] {
    return std::ranges::any_of(io::split_lines(io::lower_case(head)), [&](const io::Line& line) {
      return has(line.text, "frame") && !has(line.text, "status") && io::BoxHeader::of(line);
    });
  };
  return io::try_parse(has_header_of_keys).value_or(false);
}

bool is_truth(const fs::path& file) {
  const std::string name = io::lower_case(file.filename());
  return name.starts_with("groundtruth") || name.starts_with("ground_truth") ||
         name.ends_with("_gt.txt") || name.ends_with(".label") || name.ends_with(".tag") ||
         name.ends_with(io::kKeyFileEnding) ||
         is_among(name, {"gt.txt", "full_occlusion.txt", "out_of_view.txt"}) ||
         lies_among_truth(fs::absolute(file).lexically_normal());
}

void refuse_input(const fs::path& output, const Sources& sources, const std::string& cause) {
  struct stat own = {};
  if (stat(output.c_str(), &own) != 0) return;
  for (struct stat other = {}; const fs::path& input : sources.files) {
    if (stat(input.c_str(), &other) == 0 && other.st_dev == own.st_dev &&
        other.st_ino == own.st_ino)
      throw io::file_error(input, cause);
  }
}

constexpr const char* kOverwrites = "the output would overwrite this input";

// Even an earlier preview, finished or not, may be what a pipe or a playlist draws on.
void refuse_possible_source(const fs::path& file, const Sources& sources) {
  if (!sources.are_all_known && fs::is_regular_file(file) && !fs::is_empty(file))
    throw io::file_error(
        file, "the input may come from it, so no run overwrites it; choose another name");
}

void check_pictures(const fs::path& output, const Sources& sources) {
  for (const fs::path& folder : {output, unfinished_previews(output)}) {
    refuse_input(folder, sources, "the previews would land among these frames");
    for (std::error_code missing; const fs::path& input : sources.files) {
      if (is_preview_picture(input) &&
          fs::equivalent(folder, fs::absolute(input).parent_path(), missing))
        throw io::file_error(input, kOverwrites);
    }
    if (sources.are_all_known) continue;
    for (std::error_code missing; const fs::path& file : fs::directory_iterator(folder, missing)) {
      if (is_preview_picture(file)) refuse_possible_source(file, sources);
    }
  }
}

// Empty if a file that holds something may give way to this content.
std::string_view obstacle(const fs::path& file, Content content) {
  if (content == Content::kText) {
    const std::string head = head_of(file);
    if (!is_text(head)) return "it is not a text file";
    return holds_keys(head) ? "it is ground truth" : "";
  }
  if (content == Content::kState) {
    const bool is_state = head_of(file).find(R"("faftrack_state")") != std::string::npos;
    return is_state ? "" : "it is not a saved state";
  }
  return "";
}

}  // namespace

Sources sources_of(const std::string& input, std::vector<fs::path> files) {
  const fs::path path = input == "-" ? "/dev/stdin" : input;
  files.push_back(path);
  if (io::is_address(input)) return {std::move(files), false};
  const bool is_indirect = fs::is_fifo(path) || fs::is_socket(path) ||
                           (fs::is_regular_file(path) && is_text(head_of(path)));
  return {std::move(files), !is_indirect};
}

void check_replaceable(const fs::path& output, Content content, const Sources& sources) {
  if (content == Content::kPictures) return check_pictures(output, sources);
  const std::vector<fs::path> files = io::OutputFile(output).files();
  if (files.empty()) return;
  for (const fs::path& file : files) refuse_input(file, sources, kOverwrites);
  if (content == Content::kVideo) {
    for (const fs::path& file : files) refuse_possible_source(file, sources);
  }
  if (content != Content::kVideo && is_named_as_footage(output))
    throw io::file_error(output, "this output is no video or picture; --render draws one");
  const fs::path& file = files.back();
  if (!fs::exists(file) || fs::file_size(file) == 0) return;
  const std::string_view cause =
      is_truth(output) || is_truth(file) ? "it is ground truth" : obstacle(file, content);
  if (!cause.empty())
    throw io::file_error(output, "{}, so no run overwrites it; choose another name", cause);
}

}  // namespace faf::track
