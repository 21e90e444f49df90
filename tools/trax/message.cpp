#include "tools/trax/message.h"

#include <algorithm>
#include <cctype>

#include "tools/io/box_text.h"
#include "tools/io/wording.h"

namespace faf::trax {
namespace {

constexpr std::string_view kPrefix = "@@TRAX:";
constexpr std::string_view kBlanks = " \r\n";

bool is_key(std::string_view text) {
  constexpr size_t kLongest = 64;
  return !text.empty() && text.size() <= kLongest && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_';
  });
}

bool at_item_end(std::string_view text) {
  return text.empty() || kBlanks.find(text.front()) != std::string::npos;
}

// Removes it from the front of the text.
std::string take_item(std::string_view& text) {
  const auto take = [&] {
    if (text.empty()) throw std::invalid_argument("a message ends inside a quote or an escape");
    const char c = text.front();
    text.remove_prefix(1);
    return c;
  };
  const bool quoted = text.starts_with('"');
  if (quoted) take();
  std::string item;
  while (quoted || !at_item_end(text)) {
    const char c = take();
    if (quoted && c == '"') break;
    const char meant = c == '\\' ? take() : c;
    item += c == '\\' && meant == 'n' ? '\n' : meant;
  }
  if (!at_item_end(text)) throw std::invalid_argument("a message has no space after a quote");
  return item;
}

void append_item(std::string& line, std::string_view item) {
  line += " \"";
  for (const char c : item) {
    if (c == '"' || c == '\\' || c == '\n') line += '\\';
    line += c == '\n' ? 'n' : c;
  }
  line += '"';
}

Box bounds_of_polygon(const std::vector<std::string>& fields) {
  io::Extent axes[2];
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::optional<double> number = io::parse_number(fields[i]);
    if (!number || std::isnan(*number))
      throw io::bad_input("{} is not a coordinate", io::excerpt(fields[i]));
    axes[i % 2].take(*number);
  }
  return io::Region{axes[0].low, axes[1].low, axes[0].pixels(), axes[1].pixels()}.box();
}

}  // namespace

std::optional<Message> parse_message(std::string_view line) {
  if (!line.starts_with(kPrefix)) return std::nullopt;
  if (line.find('\0') != std::string::npos) throw std::invalid_argument("a message is not text");
  line.remove_prefix(kPrefix.size());
  Message message = {io::lower_case(take_item(line))};
  if (!is_key(message.name))
    throw io::bad_input("{} is not the name of a message", io::excerpt(message.name));
  for (io::skip(line, kBlanks); !line.empty(); io::skip(line, kBlanks)) {
    std::string item = take_item(line);
    const size_t equals = item.find('=');
    if (equals != std::string::npos && is_key(item.substr(0, equals))) {
      message.properties[item.substr(0, equals)] = item.substr(equals + 1);
    } else {
      message.arguments.push_back(std::move(item));
    }
  }
  return message;
}

std::string to_line(const Message& message) {
  std::string line = std::string(kPrefix) + message.name;
  for (const std::string& argument : message.arguments) append_item(line, argument);
  for (const auto& [key, value] : message.properties)
    append_item(line, faf::format("{}={}", key, value));
  return line + '\n';
}

Box parse_region(std::string_view text) {
  constexpr std::string_view kMask = "mask:";
  if (text.starts_with(kMask)) return io::parse_box('m' + std::string(text.substr(kMask.size())));
  const std::vector<std::string> fields = io::split_fields(text);
  if (fields.size() > 4 && fields.size() != 8 && fields.size() % 2 == 0)
    return bounds_of_polygon(fields);
  return io::parse_region(fields).box();
}

}  // namespace faf::trax
