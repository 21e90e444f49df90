// Answers the page's requests. tools/ui/page/server.js is the other side.
#pragma once

#include "tools/ui/document.h"
#include "tools/ui/exporter.h"
#include "tools/ui/footage.h"
#include "tools/ui/gate.h"

namespace faf::ui {

class Api : public http::Site {
 public:
  // It borrows the job, which gives the input and how it is read, and the setup.
  Api(const track::Job& job, const track::Setup& setup, const std::filesystem::path& key_file);

  const Gate& gate() const { return gate_; }
  const std::filesystem::path& key_file() const { return document_.file(); }

  std::optional<http::Response> screen(const http::Request& request) override;
  http::Response answer(const http::Request& request) override;

 private:
  http::Response get(const std::string& name, const http::Request& request);
  http::Response post(const std::string& name, const std::string& body);
  http::Response input() const;
  http::Response state(const std::string& known_version);
  http::Response boxes(size_t frame);
  http::Response download() const;
  size_t frame_in(const http::Request& request) const;
  void follow_document();
  uint64_t version() const;

  std::string name_;
  Gate gate_;
  Footage footage_;
  std::mutex mutex_;  // For the next four, and to keep the tracking in step with them.
  Document document_;
  uint64_t followed_version_ = 0;
  std::string file_error_;
  uint64_t file_errors_ = 0;  // How often that has changed.
  Tracking tracking_;
  Exporter exporter_;
};

}  // namespace faf::ui
