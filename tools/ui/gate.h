// Who may use the page: other users of this machine, and other sites in the browser, may not.
#pragma once

#include <atomic>

#include "tools/ui/http.h"

namespace faf::ui {

class Gate {
 public:
  Gate();

  // "/TOKEN/", below which everything is served. A cookie would also go to other ports' servers.
  const std::string& root() const { return root_; }
  // A path that leads to the root, once. It is for the browser's command line, which all can read.
  const std::string& ticket() const { return ticket_; }

  // Empty for a request that may pass.
  std::optional<http::Response> screen(const http::Request& request);

 private:
  std::string root_, ticket_;
  std::atomic<bool> ticket_used_ = false;
};

}  // namespace faf::ui
