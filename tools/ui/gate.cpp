#include "tools/ui/gate.h"

#include <unistd.h>

#include <array>
#include <system_error>

#include "kernels/core/format.h"

namespace faf::ui {
namespace {

std::string secret_path() {
  std::array<uint64_t, 2> bits = {};
  if (getentropy(bits.data(), sizeof(bits)) != 0)
    throw std::system_error(errno, std::generic_category(), "no random token could be made");
  return faf::format("/{:016x}{:016x}/", bits[0], bits[1]);
}

// In a time that does not tell how much of it was right.
bool starts_with_secret(const std::string& path, const std::string& secret) {
  if (path.size() < secret.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < secret.size(); ++i) difference |= path[i] ^ secret[i];
  return difference == 0;
}

// Any port will do, as ssh may forward from another. Another name may be a site's own, which it has
// pointed at this machine.
bool is_loopback(const std::string& host) {
  const std::string name = host.substr(0, host.rfind(':'));
  return name == http::kLoopback || name == "localhost" || name == "[::1]";
}

http::Response refusal(const char* cause) { return {.status = 403, .body = cause}; }

}  // namespace

Gate::Gate() : root_(secret_path()), ticket_(secret_path()) {}

std::optional<http::Response> Gate::screen(const http::Request& request) {
  if (!is_loopback(request.host)) return refusal("The host must be 127.0.0.1 or localhost.\n");
  if (request.origin && *request.origin != "http://" + request.host)
    return refusal("The request comes from another site.\n");
  if (starts_with_secret(request.path, root_)) return std::nullopt;
  // The page's own links need the last slash, which is easily lost in copying.
  if (starts_with_secret(request.path + '/', root_) ||
      (starts_with_secret(request.path, ticket_) && !ticket_used_.exchange(true)))
    return http::Response{.status = 303, .location = root_};
  return refusal("Open the whole address that faftrack printed, with its token.\n");
}

}  // namespace faf::ui
