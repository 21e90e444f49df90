// The tracker's side of a TraX conversation.
#pragma once

#include <vector>

#include "tools/io/image.h"
#include "tools/track/setup.h"
#include "tools/trax/message.h"

namespace faf::trax {

class Session {
 public:
  explicit Session(track::Setup setup);

  static Message hello();
  // To `initialize` and `frame`, of version 4 or earlier. Throws for any other message.
  std::vector<Message> answer(const Message& message);

 private:
  void forget_targets();
  void make_room(int targets);
  std::vector<Message> track(std::string_view address);

  track::Setup setup_;
  Tracker tracker_;
  std::vector<int> targets_;    // In the evaluator's order, which is that of their numbers.
  std::vector<Box> newcomers_;  // They start on the next frame.
  io::Image image_;
};

// Talks to the evaluator until it quits. An error is sent to it too.
void serve(const track::Setup& setup);

}  // namespace faf::trax
