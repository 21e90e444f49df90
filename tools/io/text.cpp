#include "tools/io/text.h"

#include <iconv.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <memory>

#include "tools/io/file_kind.h"
#include "tools/io/wording.h"

namespace faf::io {
namespace {

constexpr uintmax_t kMaxTextBytes = uintmax_t{256} << 20U;

std::string from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread != 0) throw std::invalid_argument("it is damaged UTF-16 text");
  text.resize(text.size() - room);
  return text;
}

// Its size is known only at its end.
std::string read_pipe(const std::filesystem::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string bytes;
  char block[4096];
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (bytes.size() > kMaxTextBytes)
      throw file_error(path, "it is over the limit of {} MB", kMaxTextBytes >> 20U);
  }
  if (!file || std::ferror(file.get()) != 0) throw system_file_error(path);
  return bytes;
}

}  // namespace

std::vector<Line> split_lines(std::string bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    bytes = from_utf16(std::move(bytes));
  if (const std::string_view kind = kind_of_file(bytes); !kind.empty())
    throw bad_input("it is {}, not plain text", kind);
  if (bytes.find('\0') != std::string::npos) throw std::invalid_argument("it is not UTF-8 text");
  replace_all(bytes, "\xef\xbb\xbf", "");
  replace_all(bytes, "\xc2\xa0", " ");  // The unbreakable space of text copied from a page.
  replace_all(bytes, "\r\n", "\n");
  std::vector<Line> lines;
  size_t number = 1;
  for (std::string_view rest = bytes; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (trimmed(line).empty()) continue;
    const size_t indent = std::ranges::count(line.substr(0, line.find_first_not_of(kBlanks)), '\t');
    lines.push_back({number, std::string(trimmed(line)), indent});
  }
  return lines;
}

std::vector<Line> read_lines(const std::filesystem::path& path) {
  return naming(path, [&] {
    return split_lines(is_other(path) ? read_pipe(path) : read_file(path, kMaxTextBytes));
  });
}

void for_each_line(std::span<const Line> lines, const std::function<void(const Line&)>& take) {
  for (const Line& line : lines) {
    try {
      take(line);
    } catch (const std::invalid_argument& error) {
      throw bad_input("line {}: {}", line.number, error.what());
    }
  }
}

std::string_view trimmed(std::string_view text) {
  skip(text, kBlanks);
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) return;
  std::string replaced;
  size_t done = 0;
  for (size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size())
    replaced.append(text, done, at - done).append(to);
  text = replaced.append(text, done);
}

void skip(std::string_view& text, std::string_view these) {
  text.remove_prefix(std::min(text.find_first_not_of(these), text.size()));
}

}  // namespace faf::io
