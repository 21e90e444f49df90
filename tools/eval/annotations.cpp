#include "tools/eval/annotations.h"

#include <cstring>

#include "tools/io/box_exports.h"
#include "tools/io/box_file.h"
#include "tools/io/wording.h"

namespace faf::eval {
namespace {

// Far above the longest sequence's, and it bounds the text that the bytes turn into.
constexpr uintmax_t kMaxTrajectoryBytes = uintmax_t{64} << 20U;

// Takes little-endian values from the front.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <typename Value>
  Value take() {
    if (rest_.size() < sizeof(Value)) throw std::invalid_argument("it is cut short");
    Value value;
    std::memcpy(&value, rest_.data(), sizeof(Value));
    rest_.remove_prefix(sizeof(Value));
    return value;
  }

  template <typename Value>
  std::string list(size_t count) {
    std::string text;
    while (count-- > 0) text += io::to_text(static_cast<float>(take<Value>())) + ',';
    return text;
  }

  std::string region() {
    switch (take<uint8_t>()) {
      case 0:
        return std::to_string(take<uint32_t>());
      case 1:
        return list<float>(4);
      case 2:
        return list<float>(size_t{2} * take<uint16_t>());
      case 3: {
        std::string mask = 'm' + list<int16_t>(2);
        mask += list<uint16_t>(2);
        return mask + list<uint16_t>(take<uint16_t>());
      }
      default:
        throw std::invalid_argument("it has an unknown kind of region");
    }
  }

 private:
  std::string_view rest_;
};

}  // namespace

std::vector<double> parse_numbers(std::span<const io::Line> lines) {
  std::vector<double> numbers;
  io::for_each_line(lines, [&](const io::Line& line) {
    for (const std::string& field : io::split_fields(line.text)) {
      const std::optional<size_t> number = io::parse_count(field);
      if (!number) throw io::bad_input("{} is not a whole number", io::excerpt(field));
      numbers.push_back(static_cast<double>(*number));
    }
  });
  return numbers;
}

std::vector<io::Region> parse_nfs_truth(std::span<const io::Line> lines) {
  std::vector<io::Region> regions;
  io::for_each_line(lines, [&](const io::Line& line) {
    const std::vector<std::string> fields = io::split_fields(line.text);
    if (fields.size() < 5)
      throw io::bad_input("{} is not a number and two corners", io::excerpt(line.text));
    const io::Region ends = io::parse_region(std::span(fields).subspan(1, 4));
    regions.push_back({ends.x, ends.y, ends.w - ends.x, ends.h - ends.y});
  });
  return regions;
}

std::vector<ResultRow> parse_results(std::span<const io::Line> lines, size_t frames, size_t start) {
  std::vector<ResultRow> rows;
  if (lines.empty() || io::parse_number(lines[0].text) != 1) {
    for (io::BoxRow& row : io::parse_box_table(lines).each_frame(frames, start))
      rows.push_back({ResultRow::Mark::kBox, std::move(row.region), row.status});
    return rows;
  }
  io::for_each_line(lines, [&](const io::Line& line) {
    const double code = io::parse_number(line.text).value_or(-1);
    if (code == 0 || code == 1 || code == 2) {
      rows.push_back({static_cast<ResultRow::Mark>(static_cast<int>(code))});
    } else {
      rows.push_back({ResultRow::Mark::kBox, io::parse_region(line.text)});
    }
  });
  return rows;
}

std::vector<io::Line> unpack_trajectory(std::string_view bytes) {
  Unpacker unpacker(bytes);
  if (unpacker.take<int16_t>() != 1) throw std::invalid_argument("it is not a VOT trajectory");
  std::vector<io::Line> lines;
  for (const size_t count = unpacker.take<uint32_t>(); lines.size() < count;)
    lines.push_back({lines.size() + 1, unpacker.region()});
  return lines;
}

std::vector<ResultRow> read_results(const std::filesystem::path& path, size_t frames,
                                    size_t start) {
  return io::naming(path, [&] {
    if (path.extension() != ".bin") return parse_results(io::read_lines(path), frames, start);
    return parse_results(unpack_trajectory(io::read_file(path, kMaxTrajectoryBytes)));
  });
}

std::filesystem::path status_path(std::filesystem::path results) {
  return results.replace_extension(".status");
}

std::vector<Status> parse_statuses(std::span<const io::Line> lines) {
  std::vector<Status> statuses;
  io::for_each_line(lines,
                    [&](const io::Line& line) { statuses.push_back(io::parse_status(line.text)); });
  return statuses;
}

TrialRows parse_trial(std::span<const io::Line> lines) {
  if (lines.empty()) throw std::invalid_argument("it has 0 rows");
  TrialRows trial;
  io::for_each_line(lines, [&](const io::Line& line) {
    const io::BoxRow row = io::parse_json_row(line.text).row;
    trial.frames.push_back(row.frame);
    trial.rows.push_back({ResultRow::Mark::kBox, row.region, row.status});
    const std::vector<size_t>& frames = trial.frames;
    if (frames.size() < 2) return;
    const size_t before = frames[frames.size() - 2];
    if (frames.back() == before || frames.back() - before != frames[1] - frames[0])
      throw io::bad_input("frame {} is out of step", frames.back());
  });
  return trial;
}

}  // namespace faf::eval
