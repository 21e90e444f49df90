// The tracker's side of a TraX conversation.
#pragma once

#include <vector>

#include "tools/io/image.h"
#include "tools/track/setup.h"
#include "tools/trax/message.h"

namespace faf::trax {

class Session {
 public:
  explicit Session(const track::Setup& setup);

  static Message hello();
  // To `initialize` and `frame`, of version 4 or earlier. Throws for any other message.
  std::vector<Message> answer(const Message& message);

 private:
  std::vector<Message> track(std::string_view address);

  Tracker tracker_;             // The evaluator's order is that of the targets' numbers.
  std::vector<Box> newcomers_;  // They start on the next frame.
  io::Image image_;
};

// Talks to the evaluator until it quits. An error is sent to it too.
void serve(const track::Setup& setup);

}  // namespace faf::trax
