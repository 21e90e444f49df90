#include <httplib.h>

#include <future>
#include <system_error>

#include "tools/ui/http.h"

namespace faf::http {
namespace {

// A kept connection holds a thread, and a browser keeps six.
constexpr size_t kThreads = 16;
constexpr size_t kMostBodyBytes = size_t{16} << 20U;

Request request_of(const httplib::Request& request) {
  return {request.method,
          request.path,
          {request.params.begin(), request.params.end()},
          request.get_header_value("Host"),
          request.has_header("Origin") ? std::optional(request.get_header_value("Origin"))
                                       : std::nullopt,
          request.body};
}

void send(Response response, httplib::Response& sent) {
  sent.status = response.status;
  if (!response.location.empty()) sent.set_header("Location", response.location);
  const size_t size = response.body.size();
  if (size == 0) return;
  // Unlike set_content, this does not spend time on compressing for loopback.
  sent.set_content_provider(
      size, response.type,
      [body = std::move(response.body)](size_t offset, size_t length, httplib::DataSink& sink) {
        return offset < body.size() && length <= body.size() - offset &&
               sink.write(&body[offset], length);
      });
}

class LoopbackServer : public Server {
 public:
  LoopbackServer(Site& site, int port) : port_(port) {
    configure();
    route(site);
    if (port == 0) port_ = server_.bind_to_any_port(kLoopback);
    if (port_ < 0 || (port != 0 && !server_.bind_to_port(kLoopback, port)))
      throw std::system_error(errno, std::generic_category(), "port " + std::to_string(port));
    listening_ = std::async(std::launch::async, [this] { server_.listen_after_bind(); });
    // Until then, stop() would do nothing.
    while (!server_.is_running() &&
           listening_.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout) {
    }
  }
  ~LoopbackServer() override { server_.stop(); }

  int port() const override { return port_; }

 private:
  void configure() {
    server_.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
    // The default, SO_REUSEPORT, would let two runs share a port and each other's requests.
    server_.set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    });
    server_.set_tcp_nodelay(true);
    server_.set_keep_alive_timeout(1);  // Stopping waits for it.
    server_.set_keep_alive_max_count(1000);
    server_.set_payload_max_length(kMostBodyBytes);
    server_.set_default_headers(
        {{"Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"},
         {"Cache-Control", "no-store"},
         {"Cross-Origin-Resource-Policy", "same-origin"},
         {"Referrer-Policy", "same-origin"},
         {"X-Content-Type-Options", "nosniff"}});
  }

  void route(Site& site) {
    server_.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& sent) {
      std::optional<Response> response = site.screen(request_of(request));
      if (!response) return httplib::Server::HandlerResponse::Unhandled;
      send(std::move(*response), sent);
      // A body that was not read would be taken for the next request.
      sent.set_header("Connection", "close");
      return httplib::Server::HandlerResponse::Handled;
    });
    const auto answer = [&](const httplib::Request& request, httplib::Response& sent) {
      send(site.answer(request_of(request)), sent);
    };
    server_.Get(".*", answer).Post(".*", answer);
  }

  httplib::Server server_;
  int port_;
  std::future<void> listening_;  // Its destructor waits.
};

std::unique_ptr<Server> serve(Site& site, int port) {
  return std::make_unique<LoopbackServer>(site, port);
}

}  // namespace
}  // namespace faf::http

extern "C" [[gnu::visibility("default")]] const faf::http::Library faftrack_http_library = {
    .serve = faf::http::serve};
