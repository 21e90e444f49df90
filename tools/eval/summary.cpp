#include "tools/eval/summary.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

namespace faf::eval {
namespace {

using Json = nlohmann::ordered_json;

// A file name need not be UTF-8.
std::string line_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

// Lower is better, and unknown is worst.
double cost(const Figures& figures, const Measure& measure) {
  const double value = figures.values.at(measure.key);
  if (std::isnan(value)) return HUGE_VAL;
  return measure.lower_is_better ? value : -value;
}

}  // namespace

std::vector<const TrackerScores*> ranked(const Scores& scores, const Measure& measure) {
  std::vector<const TrackerScores*> order;
  order.reserve(scores.trackers.size());
  for (const TrackerScores& tracker : scores.trackers) order.push_back(&tracker);
  std::ranges::stable_sort(order, {},
                           [&](const TrackerScores* it) { return cost(it->overall, measure); });
  return order;
}

std::string figure_text(const Figures& figures, const Measure& measure) {
  const double value = figures.values.at(measure.key);
  return std::isnan(value) ? "-" : faf::format("{:.{}f}", value, measure.decimals);
}

std::string spread_text(const TrackerScores& tracker, const Measure& measure) {
  if (tracker.by_run.size() < 2) return "";
  const auto [least, most] = std::ranges::minmax_element(
      tracker.by_run, {}, [&](const Figures& run) { return run.values.at(measure.key); });
  return figure_text(*least, measure) + " to " + figure_text(*most, measure);
}

std::vector<std::string> difference_texts(const Scores& scores) {
  std::vector<std::string> texts;
  for (const TrackerScores& tracker : scores.trackers) {
    if (!tracker.from_first) continue;
    const auto [mean, low, high] = *tracker.from_first;
    const std::string interval = std::isnan(low)
                                     ? "too few sequences for an interval"
                                     : faf::format("95% interval {:+.3f} to {:+.3f}", low, high);
    texts.push_back(faf::format("{} against {}: {} {} ({})", tracker.results.name,
                                scores.trackers[0].results.name,
                                paired_measure(scores.rules.protocol).label,
                                std::isnan(mean) ? "-" : faf::format("{:+.3f}", mean), interval));
  }
  return texts;
}

std::string summary_table(const Scores& scores) {
  const std::vector<Measure> measures = reported_measures(scores.rules.protocol);
  std::string table;
  const auto cell = [&](const Measure& measure, const std::string& text) {
    table += faf::format("{:>{}}  ", text, std::max<size_t>(std::strlen(measure.label), 5));
  };
  for (const Measure& measure : measures) cell(measure, measure.label);
  table += "Tracker\n";
  for (const TrackerScores* tracker : ranked(scores, measures[0])) {
    for (const Measure& measure : measures) cell(measure, figure_text(tracker->overall, measure));
    table += io::one_line(tracker->results.name);
    if (const size_t runs = tracker->by_run.size(); runs > 1)
      table += faf::format(" ({} runs, {} {})", runs, measures[0].label,
                           spread_text(*tracker, measures[0]));
    if (scores.rules.protocol == Protocol::kResets && std::isnan(tracker->overall.values.at("eao")))
      table +=
          faf::format(" (EAO needs {} frames on end without a failure)", scores.rules.lengths.low);
    table += '\n';
  }
  for (const std::string& text : difference_texts(scores)) table += io::one_line(text) + '\n';
  return table;
}

std::string summary_json(const Scores& scores, bool with_overlaps) {
  const std::vector<Sequence>& sequences = scores.dataset.sequences;
  Json all = Json::array();
  for (const TrackerScores& tracker : scores.trackers) {
    Json one = {{"name", tracker.results.name},
                {"path", tracker.results.path.string()},
                {"benchmark", scores.dataset.title()},
                {"sequences", sequences.size()},
                {"runs", tracker.by_run.size()}};
    one.update(tracker.overall.values);
    if (const std::optional<Difference>& difference = tracker.from_first) {
      one["difference"] = {{"from", scores.trackers[0].results.name},
                           {"measure", paired_measure(scores.rules.protocol).key},
                           {"mean", difference->mean},
                           {"low", difference->low},
                           {"high", difference->high}};
    }
    for (const Figures& run : tracker.by_run) one["by_run"].push_back(run.values);
    for (size_t i = 0; i < sequences.size(); ++i) {
      Json& figures = one["by_sequence"][sequences[i].name] = tracker.by_sequence[i].values;
      if (!with_overlaps) continue;
      for (const Tally& run : tracker.tallies[i]) figures["overlaps"].push_back(run.overlaps);
    }
    for (const auto& [name, curve] : tracker.overall.curves)
      one["curves"][name] = {{"step", curve.step}, {"values", curve.values}};
    all.push_back(std::move(one));
  }
  return line_of(all, 1);
}

std::string clip_json(const std::string& name, const Sequence& sequence, const Truth& truth,
                      std::span<const fs::path> images) {
  Json json = {{"name", name}, {"footage", sequence.images.string()}, {"frames", Json::array()}};
  for (const fs::path& image : images) json["frames"].push_back(image.string());
  const std::vector<size_t> numbers = truth.labelled_frames();
  const Truth labelled = truth.on(numbers);
  json["numbers"] = numbers;
  for (const io::Region& r : labelled.regions) json["boxes"].push_back({r.x, r.y, r.w, r.h});
  json["hidden"] = labelled.hidden;
  return line_of(json, -1);
}

}  // namespace faf::eval
