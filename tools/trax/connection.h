// The way to the evaluator that started this process.
#pragma once

#include <cstdio>
#include <memory>

#include "tools/trax/message.h"

namespace faf::trax {

class Connection {
 public:
  // To the loopback port in TRAX_SOCKET, or else the descriptors in TRAX_IN and TRAX_OUT, which
  // default to standard input and output.
  Connection();

  // Empty once the evaluator has closed its end.
  std::optional<Message> receive();
  // False if it has gone.
  bool send(const std::vector<Message>& messages);

 private:
  using Stream = std::unique_ptr<FILE, int (*)(FILE*)>;
  static Stream open_stream(int descriptor, const char* mode);

  Stream in_ = {nullptr, fclose};
  Stream out_ = {nullptr, fclose};
};

}  // namespace faf::trax
