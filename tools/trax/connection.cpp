#include "tools/trax/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <system_error>
#include <thread>

#include "tools/io/fields.h"
#include "tools/io/wording.h"

namespace faf::trax {
namespace {

constexpr size_t kMaxLineBytes = size_t{16} << 20U;  // A mask's runs make the longest lines.

std::optional<uint16_t> number_in(const char* variable) {
  const char* const text = std::getenv(variable);
  if (text == nullptr) return std::nullopt;
  if (const std::optional<size_t> number = io::parse_count(text, UINT16_MAX)) return *number;
  throw io::bad_input("{} is {}, which is not a number from 0 to 65535", variable,
                      io::excerpt(text));
}

// An evaluator may begin to listen only after it has started the tracker.
int connect_to_loopback(uint16_t port) {
  constexpr int kTries = 50;
  const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  for (int tries = 1;; ++tries) {
    const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    const int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
      return descriptor;
    const int error = errno;
    close(descriptor);
    if (error != ECONNREFUSED || tries == kTries)
      throw std::system_error(error, std::generic_category(), faf::format("port {}", port));
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace

Connection::Stream Connection::open_stream(int descriptor, const char* mode) {
  Stream stream(fdopen(descriptor, mode), fclose);
  if (!stream)
    throw io::bad_input("descriptor {} is not open for {}", descriptor,
                        *mode == 'r' ? "reading" : "writing");
  return stream;
}

Connection::Connection() {
  const std::optional<uint16_t> port = number_in("TRAX_SOCKET");
  const int input = port ? connect_to_loopback(*port) : number_in("TRAX_IN").value_or(STDIN_FILENO);
  const int output = port ? input : number_in("TRAX_OUT").value_or(STDOUT_FILENO);
  in_ = open_stream(input, "r");
  out_ = open_stream(output == input ? dup(input) : output, "w");
}

std::optional<Message> Connection::receive() {
  while (feof(in_.get()) == 0) {
    std::string line;
    for (int c = 0; (c = getc_unlocked(in_.get())) != EOF && c != '\n';) {
      if (line.size() == kMaxLineBytes)
        throw std::invalid_argument("a line is over the limit of 16 MB");
      line += static_cast<char>(c);
    }
    if (ferror(in_.get()) != 0)
      throw std::system_error(errno, std::generic_category(), "reading from the evaluator");
    if (std::optional<Message> message = parse_message(line)) return message;
  }
  return std::nullopt;
}

bool Connection::send(const std::vector<Message>& messages) {
  for (const Message& message : messages) fputs(to_line(message).c_str(), out_.get());
  return fflush(out_.get()) == 0;
}

}  // namespace faf::trax
