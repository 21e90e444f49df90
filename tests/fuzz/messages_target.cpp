// What programs write to each other: TraX messages, and a saved run's bookmark.
#include <sstream>

#include "tests/fuzz/target.h"
#include "tools/track/bookmark.h"
#include "tools/trax/message.h"

namespace faf::fuzz {
namespace {

std::vector<std::string> seeds() {
  return {R"(@@TRAX:initialize "file:///a \"b\"\\\n.jpg" "10,20,30,40" "key.1=a=b" )",
          "log\n@@TRAX:Frame file:///a\\ b.jpg time=3\r\n@@TRAX:quit\n",
          "@@TRAX:initialize 1,2,30,4,20,50\n@@TRAX:initialize \"mask:5,6,4,3,1,2,2,3\"\n",
          track::Bookmark{"123", 7, 1, false, 640, 360, {"car", "é"}, {"4", "csv", 100, 5}}.note()};
}

bool run_trax(const std::string& input) {
  bool accepted = false;
  std::istringstream stream(input);
  for (std::string line; std::getline(stream, line);) {
    const auto message = attempt([&] { return trax::parse_message(line); });
    if (!message) return false;
    if (!*message) continue;
    accepted = true;
    const std::string again = trax::to_line(**message);
    require(again.find('\n') == again.size() - 1, "a message is one line");
    require(trax::parse_message(again) == *message, "a message reads back");
    for (const std::string& argument : (*message)->arguments)
      attempt([&] { return trax::parse_region(argument); });
  }
  return accepted;
}

bool run_bookmark(const std::string& input) {
  const std::optional<track::Bookmark> bookmark = track::Bookmark::parse(input);
  if (!bookmark) return false;
  const std::optional<track::Bookmark> again = track::Bookmark::parse(bookmark->note());
  require(again && again->note() == bookmark->note(), "a bookmark reads back");
  return true;
}

bool run(const std::string& input) {
  const bool messages = run_trax(input);
  return run_bookmark(input) || messages;
}

const bool kAdded = add_target("messages", {seeds, run, 5000});

}  // namespace
}  // namespace faf::fuzz
