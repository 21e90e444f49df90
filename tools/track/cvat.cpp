#include "tools/track/cvat.h"

#include <algorithm>
#include <set>

#include "tools/io/fields.h"
#include "tools/io/wording.h"

namespace faf::track {
namespace {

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

constexpr const char* kLabel = R"(        <label>
          <name>{}</name>
          <attributes>
{}{}{}          </attributes>
        </label>
)";

// CVAT drops the boxes that are not its keyframes, and interpolates in their place. So all are, and
// the attribute `key` tells those that a person gave.
constexpr const char* kBox =
    R"(    <box frame="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}" outside="{:d}" occluded="0" keyframe="1">
      <attribute name="key">{}</attribute>
      <attribute name="status">{}</attribute>
      <attribute name="score">{}</attribute>
    </box>
)";

std::string declare(std::string_view name, std::string_view type, std::string_view usual,
                    std::string_view values) {
  return faf::format(
      "            <attribute><name>{}</name><mutable>True</mutable><input_type>{}</input_type>"
      "<default_value>{}</default_value><values>{}</values></attribute>\n",
      name, type, usual, values);
}

// Summed as they are printed, so that a reader's subtraction gives the length back.
std::string far_edge(float start, float length) {
  const auto printed = [](float value) {
    return io::parse_number(io::to_text(value)).value_or(value);
  };
  return faf::format("{:.13g}", printed(start) + printed(length));
}

}  // namespace

std::string CvatDocument::Keyframe::element() const {
  const Box& box = result.box;
  return faf::format(kBox, frame, io::to_text(box.x), io::to_text(box.y), far_edge(box.x, box.w),
                     far_edge(box.y, box.h), is_outside(), given, to_string(result.status),
                     io::to_text(result.score));
}

void CvatDocument::add(const Moment& moment, std::span<const Result> results) {
  if (moment.frame >= furthest_.frame) furthest_ = moment;
  for (const Result& result : results) {
    std::deque<Keyframe>& track = tracks_[result.target];
    Keyframe keyframe = {moment.frame, result,
                         std::ranges::binary_search(moment.keyed, result.target)};
    if (is_absent(result)) {
      if (track.empty() || (track.back().is_outside() && !keyframe.given)) continue;
      keyframe.result.box = track.back().result.box;
    }
    track.push_back(keyframe);
  }
}

void CvatDocument::write(const Labels& labels, size_t total,
                         const std::function<void(std::string_view)>& out) {
  // A run that stopped early had more frames to come.
  if (total == 0) total = furthest_.frame + step_ + 1;
  const auto label_of = [&](int target) {
    return io::markup_text(labels.empty() ? kDefaultLabel : labels[target]);
  };
  std::set<std::string> names;
  for (const auto& [target, track] : tracks_) names.insert(label_of(target));
  std::string declared;
  for (const std::string& name : names) {
    declared += faf::format(kLabel, name, declare("key", "checkbox", "false", "false"),
                            declare("status", "select", "tracked", "tracked\nuncertain\nlost"),
                            declare("score", "number", "1", "0\n1\n0.01"));
  }
  out(faf::format(kHead, total, declared, furthest_.width, furthest_.height));
  for (auto& [target, track] : tracks_) {
    if (track.empty()) continue;
    std::ranges::sort(track, {}, &Keyframe::frame);
    out(faf::format("  <track id=\"{}\" label=\"{}\">\n", target, label_of(target)));
    // CVAT carries a box on until one that is outside.
    bool outside = true;
    for (const Keyframe& keyframe : track) {
      if (!(keyframe.is_outside() && outside) || keyframe.given) out(keyframe.element());
      outside = keyframe.is_outside();
    }
    const Keyframe& last = track.back();
    if (!outside && last.frame + step_ < total)
      out(Keyframe{last.frame + step_, {target, last.result.box, 0, Status::kLost}, false}
              .element());
    out("  </track>\n");
  }
  out("</annotations>\n");
}

}  // namespace faf::track
