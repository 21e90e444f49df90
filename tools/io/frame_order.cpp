#include "tools/io/frame_order.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <unordered_map>

#include "tools/io/fields.h"
#include "tools/io/text.h"

namespace faf::io {
namespace {

namespace fs = std::filesystem;
using Runs = std::vector<std::string>;

constexpr const char* kDigits = "0123456789";

bool is_number(std::string_view run) { return run.find_first_of(kDigits) == 0; }

// Digits and other characters in turn: "a01.5" gives "a", "01", "." and "5". With `decimals`, the
// last three are one, unless a further point makes them a date or a version.
Runs runs_in(std::string_view name, bool decimals = false) {
  const auto starts_fraction = [&](size_t at) {
    return at < name.size() && name[at] == '.' && is_number(name.substr(at + 1, 1));
  };
  Runs runs;
  for (; !name.empty(); name.remove_prefix(runs.back().size())) {
    size_t end = is_number(name) ? name.find_first_not_of(kDigits) : name.find_first_of(kDigits);
    if (decimals && is_number(name) && starts_fraction(end) &&
        (runs.size() < 2 || runs.back() != ".")) {
      const size_t after = name.find_first_not_of(kDigits, end + 1);
      if (!starts_fraction(after)) end = after;
    }
    runs.emplace_back(name.substr(0, end));
  }
  return runs;
}

// Each number gets its length in front, so that 2 sorts before 10, and an end, so that .2 sorts
// before .25.
std::string number_key(std::string_view number) {
  skip(number, "0");
  const std::string_view whole = number.substr(0, number.find('.'));
  const std::string_view fraction = number.substr(whole.size());
  return std::string{'0', static_cast<char>(whole.size())}
      .append(whole)
      .append(fraction.substr(0, fraction.find_last_not_of(".0") + 1))
      .append(1, '\0');
}

struct Name {
  Name(fs::path file, bool decimals) : path(std::move(file)) {
    for (const std::string& run : runs_in(lower_case(path.stem()), decimals)) {
      key += is_number(run) ? number_key(run) : run;
      pattern += is_number(run) ? "0" : run;
      if (is_number(run)) numbers.push_back(run);
    }
  }

  std::string_view prefix() const { return std::string_view(pattern).substr(0, pattern.find('0')); }

  fs::path path;
  std::string key;      // Sorts as the frames do.
  std::string pattern;  // With a 0 for each number.
  Runs numbers;
};

// Whether the names are times such as 0.5, 1 and 1.25. In 1.9, 1.10, 1.11, a counter follows the
// point, and shows itself by a last zero. Times of one length have those too, but sort either way.
bool are_times(const std::vector<fs::path>& frames) {
  size_t decimals = 0;
  for (const fs::path& path : frames) {
    bool has_fraction = false;
    for (const std::string& run : runs_in(path.stem().native(), true)) {
      if (!is_number(run) || run.find('.') == std::string::npos) continue;
      if (run.ends_with('0') && !run.ends_with(".0")) return false;
      has_fraction = true;
    }
    decimals += has_fraction ? 1 : 0;
  }
  return 2 * decimals + 1 >= frames.size();
}

// A name without a number is a stray among numbered ones, unless it starts their series, as "shot"
// does that of "shot (2)".
void drop_strays(std::vector<fs::path>& frames) {
  const auto is_numbered = [](const fs::path& path) {
    return path.stem().string().find_first_of(kDigits) != std::string::npos;
  };
  if (2 * std::ranges::count_if(frames, is_numbered) <= std::ssize(frames)) return;
  std::set<std::string> series;
  for (const fs::path& path : frames) {
    const std::string name = path.stem();
    if (const size_t end = name.rfind(' '); end != std::string::npos && is_numbered(path))
      series.insert(name.substr(0, end));
  }
  std::erase_if(frames, [&](const fs::path& path) {
    return !is_numbered(path) && !series.contains(path.stem());
  });
}

// The numbers in a name, or the name if it has none.
std::string numbers_in(const std::string& name, bool decimals) {
  std::string numbers;
  for (const std::string& run : runs_in(name, decimals))
    numbers += is_number(run) ? number_key(run) : "";
  return numbers.empty() ? name : numbers;
}

void check_no_twins(const std::vector<fs::path>& frames, bool decimals) {
  // Unless most names end so, "3 (1)" is a copy of "3".
  const auto is_copy = [](const fs::path& path) { return path.stem().string().ends_with(')'); };
  const bool copies = 2 * std::ranges::count_if(frames, is_copy) < std::ssize(frames);
  std::unordered_map<std::string, const fs::path*> seen;
  for (const fs::path& path : frames) {
    const std::string name = lower_case(path.stem());
    const size_t end = copies && is_copy(path) ? name.rfind(" (") : name.size();
    const fs::path* const twin =
        seen.emplace(numbers_in(name.substr(0, end), decimals), &path).first->second;
    if (twin != &path)
      throw file_error(*twin, "it has the same frame number as " + path.filename().string());
  }
}

// A copy or a thumbnail has another beginning than the frames, or a number more, or says what it
// is. Names with a hash in them share no pattern, and only the last test applies.
void check_one_series(const std::vector<Name>& names) {
  std::unordered_map<std::string_view, size_t> uses;
  for (const Name& name : names) ++uses[name.pattern];
  const Name& usual =
      *std::ranges::max_element(names, {}, [&](const Name& it) { return uses[it.pattern]; });
  const bool shared = uses[usual.pattern] > 1 && 4 * uses[usual.pattern] >= names.size();
  for (const Name& name : names) {
    const auto alone_says = [&](std::string_view word) {
      return name.pattern.find(word) != std::string::npos &&
             usual.pattern.find(word) == std::string::npos;
    };
    const bool differs =
        name.numbers.size() != usual.numbers.size() || name.prefix() != usual.prefix();
    if ((shared && !name.numbers.empty() && differs) || alone_says("copy") || alone_says("thumb")) {
      throw file_error(name.path,
                       "it is not named like the frame {}, so it may be a copy or a thumbnail; "
                       "move or rename it",
                       usual.path.filename().string());
    }
  }
}

// How one of a name's numbers goes on from that of the name before it, in units of its last digit.
struct Step {
  size_t place;  // Of the later frame.
  size_t from, to;
};

struct Counter {
  std::vector<Step> steps = {};
  size_t one = 1;  // 100 for a number with two decimals.
};

// Its steps are where it is the first number to rise, and no later one starts again.
Counter counter_in(const std::vector<Name>& names, size_t column) {
  constexpr size_t kMostDecimals = 6;
  constexpr double kMostExact = 0x1p53;
  size_t decimals = 0;
  for (const Name& name : names) {
    if (column >= name.numbers.size()) continue;
    const std::string& number = name.numbers[column];
    if (const size_t point = number.find('.'); point != std::string::npos)
      decimals = std::max(decimals, std::min(number.size() - point - 1, kMostDecimals));
  }
  const double one = std::pow(10, decimals);
  const auto units = [&](const std::string& number) {
    return std::round(parse_number(number).value_or(INFINITY) * one);
  };
  Counter counter = {.one = static_cast<size_t>(one)};
  for (size_t place = 1; place < names.size(); ++place) {
    const Runs& before = names[place - 1].numbers;
    const Runs& after = names[place].numbers;
    if (before.size() != after.size() || column >= after.size()) continue;
    const auto [from, to] = std::ranges::mismatch(before, after);
    if (from != before.begin() + static_cast<ptrdiff_t>(column)) continue;
    const double low = units(*from);
    const double high = units(*to);
    if (low < high && high <= kMostExact &&
        std::ranges::equal(from + 1, before.end(), to + 1, after.end(), std::less_equal(), units,
                           units))
      counter.steps.push_back({place, static_cast<size_t>(low), static_cast<size_t>(high)});
  }
  return counter;
}

// Whether the last two digits, which would rise to `sum`, start again at `next` in a clock or a
// date.
bool field_turns(size_t from, size_t sum, size_t next) {
  const size_t field = from % 100;
  const auto starts_again = [&](size_t first, size_t count) {
    return field >= first && field < first + count && next >= first && sum == next + count;
  };
  constexpr size_t kDays[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  const size_t month = from / 100 % 100;
  const bool month_ends =
      month >= 1 && month <= 12 &&
      (starts_again(1, kDays[month - 1]) || (month == 2 && starts_again(1, 28)));
  const bool day_or_year_ends = from >= 100 && (starts_again(0, 24) || starts_again(1, 12));
  return starts_again(0, 60) || month_ends || day_or_year_ends;
}

// Whether a step of this length leads from one to the other, if each two digits are a field of a
// clock or a date: from 1259 to 1300, from 0131 to 0201, or from 202412 to 202501.
bool follows_in_time(size_t from, size_t to, size_t length) {
  for (; from + length != to; from /= 100, to /= 100) {
    if (from == 0 || to <= from) return false;
    const size_t sum = from % 100 + length % 100;
    const bool carries = sum != to % 100;
    if (carries && !field_turns(from, sum, to % 100)) return false;
    length = length / 100 + (carries ? 1 : 0);
  }
  return true;
}

// Empty unless the counter rises evenly, which timestamps may not.
std::optional<size_t> hole_in(const Counter& counter, size_t frames) {
  const std::vector<Step>& steps = counter.steps;
  if (steps.empty()) return {};
  const auto length = [](const Step& step) { return step.to - step.from; };
  const size_t usual = length(std::ranges::min(steps, {}, length));
  const bool may_be_time = std::ranges::all_of(
      steps, [](const Step& step) { return step.from % 100 < 60 && step.to % 100 < 60; });
  const auto is_usual = [&](const Step& step) {
    const auto [place, from, to] = step;
    if (length(step) == usual) return true;
    // After 1.7, the next clip may start with 2.1.
    if (counter.one > 1)
      return usual == 1 && to / counter.one == from / counter.one + 1 && to % counter.one <= 1;
    const bool second_ends = from >= 59'000 && from % 1000 + usual == to % 1000 + 1000;
    return (may_be_time && follows_in_time(from, to, usual)) ||
           (second_ends && follows_in_time(from / 1000, to / 1000, 1));
  };
  std::vector<Step> leaps = steps;
  const size_t usual_steps = std::erase_if(leaps, is_usual);
  const auto is_multiple = [&](const Step& step) { return length(step) % usual == 0; };
  if (leaps.empty() || 2 * usual_steps + 1 < frames || !std::ranges::all_of(leaps, is_multiple))
    return {};
  return leaps.front().place;
}

}  // namespace

bool is_frame(const fs::path& path) {
  constexpr std::string_view kExtensions[] = {".jpg", ".jpeg", ".jpe", ".jfif", ".pnm",
                                              ".png", ".bmp",  ".ppm", ".pgm",  ".pbm",
                                              ".tif", ".tiff", ".webp"};
  return !path.filename().string().starts_with('.') &&
         std::ranges::count(kExtensions, lower_case(path.extension())) > 0;
}

std::vector<fs::path> order_frames(std::vector<fs::path> files) {
  std::erase_if(files, std::not_fn(is_frame));
  drop_strays(files);
  if (files.empty()) return files;
  const bool times = are_times(files);
  std::vector<Name> names;
  names.reserve(files.size());
  for (fs::path& path : files) names.emplace_back(std::move(path), times);
  std::ranges::sort(names, {}, [](const Name& name) { return std::tie(name.key, name.path); });
  std::ranges::transform(names, files.begin(), &Name::path);
  check_no_twins(files, times);
  check_one_series(names);
  const auto doubtful = std::ranges::is_sorted_until(
      files, {}, [](const fs::path& path) { return Name(path, true).key; });
  if (doubtful != files.end()) {
    throw file_error(
        *doubtful,
        "its place depends on whether its number has decimals; pad the names to one length");
  }
  return files;
}

std::optional<size_t> first_hole(const std::vector<fs::path>& frames) {
  std::vector<Name> names;
  size_t columns = 0;
  for (const fs::path& path : frames)
    columns = std::max(columns, names.emplace_back(path, true).numbers.size());
  for (size_t column = 0; column < columns; ++column) {
    if (const auto hole = hole_in(counter_in(names, column), names.size())) return hole;
  }
  return {};
}

std::vector<fs::path> list_frames(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.is_directory()) files.push_back(entry.path());
  }
  if (error) throw file_error(folder, error.message());
  return order_frames(std::move(files));
}

}  // namespace faf::io
