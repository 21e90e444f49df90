#include "tools/track/cvat.h"

#include <algorithm>
#include <deque>
#include <set>

#include "tools/io/text.h"

namespace faf::track {
namespace {

using io::to_text;
using std::to_string;
using Write = std::function<void(std::string_view)>;

struct Mark {
  size_t frame;
  Box box;
  bool outside;
};

std::string element_of(const Mark& mark) {
  const Box& box = mark.box;
  return "    <box frame=\"" + to_string(mark.frame) + "\" xtl=\"" + to_text(box.x) + "\" ytl=\"" +
         to_text(box.y) + "\" xbr=\"" + to_text(box.x + box.w) + "\" ybr=\"" +
         to_text(box.y + box.h) + "\" outside=\"" + (mark.outside ? '1' : '0') +
         "\" occluded=\"0\" keyframe=\"1\"/>\n";
}

class Cvat final : public ResultFormat {
 public:
  explicit Cvat(std::vector<std::string> labels) : labels_(std::move(labels)) {
    for (std::string& label : labels_) label = io::markup_text(label);
  }

  std::string rows(const io::Frame& frame, std::span<const Result> results) override {
    size_ = frame.pixels;
    tracks_.resize(results.size());
    labels_.resize(results.size(), "target");
    for (const Result& result : results)
      tracks_[result.target].push_back({frame.number, result.box, result.status == Status::kLost});
    return "";
  }

  void end(size_t total, const Write& write) override {
    for (std::deque<Mark>& track : tracks_) std::ranges::sort(track, {}, &Mark::frame);
    // A run that stopped early had more frames to come.
    if (total == 0) total = tracks_[0].back().frame + 2;
    write("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<annotations>\n  <version>1.1</version>\n" +
          meta(total));
    for (size_t target = 0; target < tracks_.size(); ++target) write_track(target, total, write);
    write("</annotations>\n");
  }

 private:
  std::string meta(size_t total) const {
    std::string labels;
    for (const std::string& label : std::set(labels_.begin(), labels_.end()))
      labels += "        <label><name>" + label + "</name></label>\n";
    return "  <meta>\n    <task>\n      <size>" + to_string(total) +
           "</size>\n      <mode>interpolation</mode>\n      <labels>\n" + labels +
           "      </labels>\n      <original_size><width>" + to_string(size_.width) +
           "</width><height>" + to_string(size_.height) +
           "</height></original_size>\n    </task>\n  </meta>\n";
  }

  // CVAT carries a box on until one that is outside.
  void write_track(size_t target, size_t total, const Write& write) const {
    write("  <track id=\"" + to_string(target) + "\" label=\"" + labels_[target] + "\">\n");
    bool outside = true;
    for (const Mark& mark : tracks_[target]) {
      if (!(mark.outside && outside)) write(element_of(mark));
      outside = mark.outside;
    }
    const Mark& last = tracks_[target].back();
    if (!outside && last.frame + 1 < total) write(element_of({last.frame + 1, last.box, true}));
    write("  </track>\n");
  }

  std::vector<std::string> labels_;
  std::vector<std::deque<Mark>> tracks_;
  ImageView size_ = {};
};

}  // namespace

std::unique_ptr<ResultFormat> make_cvat_format(std::vector<std::string> labels) {
  return std::make_unique<Cvat>(std::move(labels));
}

}  // namespace faf::track
