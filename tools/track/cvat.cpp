#include "tools/track/cvat.h"

#include <set>

#include "tools/io/fields.h"
#include "tools/io/wording.h"

namespace faf::track {

constexpr const char* kHead = R"(<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <size>{}</size>
      <mode>interpolation</mode>
      <labels>
{}      </labels>
      <original_size><width>{}</width><height>{}</height></original_size>
    </task>
  </meta>
)";

std::string CvatDocument::Keyframe::element() const {
  return faf::format(R"(    <box frame="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}" outside="{:d}")"
                     " occluded=\"0\" keyframe=\"1\"/>\n",
                     frame, io::to_text(box.x), io::to_text(box.y), io::to_text(box.x + box.w),
                     io::to_text(box.y + box.h), outside);
}

void CvatDocument::add(const Moment& moment, std::span<const Result> results) {
  if (moment.frame >= furthest_.frame) furthest_ = moment;
  for (const Result& result : results) {
    tracks_.resize(std::max<size_t>(tracks_.size(), result.target + 1));
    tracks_[result.target].push_back({moment.frame, result.box, result.status == Status::kLost});
  }
}

void CvatDocument::write(Labels labels, size_t total,
                         const std::function<void(std::string_view)>& out) {
  for (std::deque<Keyframe>& track : tracks_) std::ranges::sort(track, {}, &Keyframe::frame);
  // A run that stopped early had more frames to come.
  if (total == 0) total = furthest_.frame + step_ + 1;
  labels.resize(tracks_.size(), kDefaultLabel);
  std::ranges::transform(labels, labels.begin(), io::markup_text);
  std::string declared;
  for (const std::string& label : std::set(labels.begin(), labels.end()))
    declared += faf::format("        <label><name>{}</name></label>\n", label);
  out(faf::format(kHead, total, declared, furthest_.width, furthest_.height));
  for (size_t target = 0; target < tracks_.size(); ++target) {
    if (tracks_[target].empty()) continue;
    out(faf::format("  <track id=\"{}\" label=\"{}\">\n", target, labels[target]));
    // CVAT carries a box on until one that is outside.
    bool outside = true;
    for (const Keyframe& keyframe : tracks_[target]) {
      if (!(keyframe.outside && outside)) out(keyframe.element());
      outside = keyframe.outside;
    }
    const Keyframe& last = tracks_[target].back();
    if (!outside && last.frame + step_ < total)
      out(Keyframe{last.frame + step_, last.box, true}.element());
    out("  </track>\n");
  }
  out("</annotations>\n");
}

}  // namespace faf::track
