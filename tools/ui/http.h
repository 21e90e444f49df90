// What the command sees of libfaftrack-http.so, the only part that links cpp-httplib. Debian builds
// that with OpenSSL, whose loading would add 3 ms to every other command.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

namespace faf::http {

inline constexpr const char* kLoopback = "127.0.0.1";

struct Request {
  std::string method, path;
  std::multimap<std::string, std::string> query;
  std::string host;
  std::optional<std::string> origin;
  std::string body;
};

struct Response {
  int status = 200;
  std::string type = "text/plain; charset=utf-8";
  std::string body = {};
  std::string location = {};
};

// It is called on many threads at once, and must not throw.
class Site {
 public:
  virtual ~Site() = default;

  // Before the body is read. A request that gets a response here goes no further.
  virtual std::optional<Response> screen(const Request& request) = 0;
  virtual Response answer(const Request& request) = 0;
};

// It serves on threads of its own, until it is destroyed.
class Server {
 public:
  virtual ~Server() = default;

  virtual int port() const = 0;
};

struct Library {
  // On loopback. Port 0 takes a free one. Throws std::system_error.
  std::unique_ptr<Server> (*serve)(Site& site, int port);
};

}  // namespace faf::http
