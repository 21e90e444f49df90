#include "tools/trax/session.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "tools/io/box_text.h"
#include "tools/io/interrupt.h"
#include "tools/io/wording.h"
#include "tools/trax/connection.h"

namespace faf::trax {
namespace {

// Nothing in it is percent-encoded. Version 1 sends a bare path.
std::filesystem::path path_of(std::string_view address) {
  for (const std::string_view scheme : {"file://", "file:"}) {
    if (address.starts_with(scheme)) return address.substr(scheme.size());
  }
  return address;
}

Message state(const Box& box, float score) {
  return {"state", {io::to_text(box)}, {{"confidence", io::to_text(score)}}};
}

}  // namespace

Session::Session(const track::Setup& setup) : tracker_(setup.model, setup.options) {}

Message Session::hello() {
  return {"hello",
          {},
          {{"trax.version", "4"},
           {"trax.multiobject", "1"},
           {"trax.name", "faftrack"},
           {"trax.region", "rectangle;polygon;mask;"},
           {"trax.image", "path;"},
           {"trax.channels", "color;"}}};
}

std::vector<Message> Session::answer(const Message& message) {
  const std::vector<std::string>& arguments = message.arguments;
  if (message.name == "frame" && arguments.size() == 1) return track(arguments[0]);
  if (message.name != "initialize" || arguments.size() > 2) {
    throw io::bad_input("the message {} with {} arguments is not understood",
                        io::excerpt(message.name), arguments.size());
  }
  // Version 4 sends a region to add a target, and nothing to drop them all. An older evaluator
  // sends an image and a region whatever the tracker's version, and waits for a reply.
  if (arguments.size() != 1) {
    for (const int target : tracker_.targets()) tracker_.remove(target);
    newcomers_.clear();
  }
  if (arguments.empty()) return {};
  if (tracker_.targets().size() + newcomers_.size() == kMaxTargets)
    throw io::bad_input("the limit is {} targets", kMaxTargets);
  newcomers_.push_back(parse_region(arguments.back()));
  return arguments.size() == 2 ? track(arguments[0]) : std::vector<Message>();
}

std::vector<Message> Session::track(std::string_view address) {
  const size_t followed = tracker_.targets().size();
  if (followed == 0 && newcomers_.empty())
    throw std::invalid_argument("a frame came before any target");
  const std::filesystem::path path = path_of(address);
  io::read_image(path, image_);
  std::vector<Message> states;
  if (followed > 0) {
    for (const Result& result : tracker_.track(image_.view()))
      states.push_back(state(result.box, result.score));
  }
  tracker_.reserve(static_cast<int>(followed + newcomers_.size()));
  for (const Box& box : std::exchange(newcomers_, {})) {
    io::naming(path, [&] { tracker_.add(image_.view(), box); });
    states.push_back(state(box, 1));
  }
  return states;
}

void serve(const track::Setup& setup) {
  // There are no files to close, and a signal must end the wait for a message.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_DFL);
  io::throw_if_interrupted();
  Connection evaluator;
  const auto send = [&](const std::vector<Message>& messages) {
    if (!evaluator.send(messages)) throw std::runtime_error("the evaluator has gone");
  };
  try {
    Session session(setup);  // Before the greeting, as the evaluator times the first frame.
    send({Session::hello()});
    for (auto message = evaluator.receive(); message && message->name != "quit";
         message = evaluator.receive())
      send(session.answer(*message));
  } catch (const std::exception& error) {
    // The protocol's own library takes a byte over 127 for the end of the stream.
    std::string reason = error.what();
    std::ranges::replace_if(
        reason, [](unsigned char c) { return c > 127; }, '?');
    evaluator.send({Message{"quit", {}, {{"trax.reason", reason}}}});
    throw;
  }
}

}  // namespace faf::trax
