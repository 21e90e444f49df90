#include "tools/eval/report.h"

#include <algorithm>
#include <cmath>

#include "tools/eval/plot.h"
#include "tools/eval/summary.h"

namespace faf::eval {
namespace {

using io::markup_text;

constexpr const char* kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1f24; background: #fff; max-width: 1320px;
  margin: 2rem auto; padding: 0 1.2rem }
h1 { margin-bottom: .2rem } h2 { margin: 2rem 0 .5rem; font-size: 1.2rem }
p { color: #505a66; margin: .3rem 0; max-width: 60rem }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-top: .8rem }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #e3e7eb }
thead th { border-color: #9aa4af; vertical-align: bottom }
th:first-child { text-align: left } tbody th { font-weight: normal }
th[colspan] { text-align: center; border-left: 1px solid #e3e7eb }
tbody tr:hover { background: #f3f6f9 }
.best { font-weight: bold } small { color: #505a66; font-weight: normal }
th button { all: unset; cursor: pointer } th button:focus-visible { outline: 2px solid }
[aria-sort=ascending]::after { content: " \2191" } [aria-sort=descending]::after { content: " \2193" }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(320px, 1fr)); gap: 1rem;
  margin-top: 1.5rem }
figure { margin: 0;  max-width: 520px } figure a { font-size: 13px; margin-left: 13% }
@media print { figure a { display: none } }
</style>
)";

constexpr const char* kScript = R"(<script>
for (const svg of document.querySelectorAll("svg")) {
  const link = svg.parentNode.appendChild(document.createElement("a"));
  link.textContent = "Save as SVG";
  link.download = svg.firstChild.textContent + ".svg";
  link.href = "data:image/svg+xml," + encodeURIComponent(new XMLSerializer().serializeToString(svg));
}
const heads = [...document.querySelectorAll("th > button")].map(button => button.parentNode);
heads.forEach((head, column) => head.onclick = () => {
  const sign = head.ariaSort == "ascending" ? -1 : 1, body = head.closest("table").tBodies[0];
  for (const other of heads) other.ariaSort = null;
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = row => row.cells[column].textContent;
  const order = new Intl.Collator("en", {numeric: true});
  body.append(...[...body.rows].sort((a, b) => sign * order.compare(text(a), text(b))));
});
</script>
)";

constexpr const char* kCountsText =
    "<p>Lost is the share of frames that overlap the target by under 0.1, and On target the mean "
    "overlap of the others. False tracked is the share of frames called <i>tracked</i> that are "
    "lost or have no target. Right tracked is the share of boxes with an overlap of 0.5 or more "
    "that are called <i>tracked</i>. Absent counts the frames without a target.</p>\n";

std::string rule_text(const Rules& rules) {
  switch (rules.protocol) {
    case Protocol::kResets:
      return faf::format(
          "The tracker starts again five frames after each failure. EAO is the mean expected "
          "overlap over lengths {} to {}. Robustness is failures in 100 frames, so lower is "
          "better. The success and precision plots are of these restarted runs.",
          rules.lengths.low, rules.lengths.high);
    case Protocol::kGot10k:
      return "AO is the mean overlap, and SR the share of overlaps above a threshold, over all "
             "later frames on which the target is visible.";
    case Protocol::kTrackingNet:
      return "Each figure is the area under its curve, as on TrackingNet's server.";
    case Protocol::kStarts:
      return "Trials from many starts, without their first frames and those that have no target. A "
             "sequence's AUC and precision are the means of its trials'.";
    default:
      return "One pass from the first frame. AUC is the mean of the success curve. Precision is at "
             "20 pixels, and normalised precision at 0.2.";
  }
}

using Trackers = std::vector<const TrackerScores*>;  // Best first.

std::string table(const std::string& head, const std::string& body) {
  return faf::format(
      "<div class='wide'><table><thead>{}</tr></thead><tbody>\n{}</tbody></table></div>\n", head,
      body);
}

// Among the rivals' figures, the best stands out.
std::string cell(const Figures& own, const std::vector<const Figures*>& rivals,
                 const Measure& measure, const std::string& note = "") {
  const auto lead = [&](const Figures* rival) {
    return (own.values.at(measure.key) - rival->values.at(measure.key)) *
           (measure.lower_is_better ? -1 : 1);
  };
  const bool best = std::ranges::none_of(rivals, [&](auto* it) { return lead(it) < 0; }) &&
                    std::ranges::any_of(rivals, [&](auto* it) { return lead(it) > 0; });
  return faf::format("<td{}>{}{}</td>", best ? " class='best'" : "", figure_text(own, measure),
                     note.empty() ? "" : "<br><small>" + note + "</small>");
}

std::string overall_table(const Trackers& trackers, std::span<const Measure> measures) {
  std::string head = "<tr><th>Tracker</th><th>Runs</th>";
  for (const Measure& measure : measures) head += faf::format("<th>{}</th>", measure.label);
  std::vector<const Figures*> all(trackers.size());
  std::ranges::transform(trackers, all.begin(), [](auto* it) { return &it->overall; });
  std::string body;
  for (const TrackerScores* tracker : trackers) {
    body += faf::format("<tr><th>{}</th><td>{}</td>", markup_text(tracker->results.name),
                        tracker->by_run.size());
    for (const Measure& measure : measures)
      body += cell(tracker->overall, all, measure, spread_text(*tracker, measure));
    body += "</tr>\n";
  }
  return table(head, body);
}

std::string sequence_table(const Scores& scores, const Trackers& trackers,
                           std::vector<Measure> measures) {
  // One sequence is too little for an EAO. Beside other trackers, there is room for less.
  const bool several = trackers.size() > 1;
  if (scores.rules.protocol == Protocol::kResets) {
    measures = {measures[1], {"failures", "Failures", true, 1}};
  } else if (several) {
    measures.resize(trackers.size() > 3 ? 1 : 3);
  }
  const auto heading = [](const std::string& text) {
    return faf::format("<th><button>{}</button></th>", markup_text(text));
  };
  std::string groups = "<tr><th></th><th></th>";
  std::string head = "<tr>" + heading("Sequence") + heading("Frames");
  for (const Measure& measure : measures) {
    groups += faf::format("<th colspan='{}'>{}</th>", trackers.size(), measure.label);
    for (const TrackerScores* tracker : trackers)
      head += heading(several ? tracker->results.name : measure.label);
  }
  std::string body;
  for (size_t i = 0; i < scores.dataset.sequences.size(); ++i) {
    body += faf::format("<tr><th>{}</th><td>{}</td>", markup_text(scores.dataset.sequences[i].name),
                        trackers[0]->tallies[i][0].overlaps.size());
    std::vector<const Figures*> all(trackers.size());
    std::ranges::transform(trackers, all.begin(), [i](auto* it) { return &it->by_sequence[i]; });
    for (const Measure& measure : measures) {
      for (const Figures* own : all) body += cell(*own, all, measure);
    }
    body += "</tr>\n";
  }
  return table(several ? groups + "</tr>" + head : head, body);
}

std::string plots(const Scores& scores, const Trackers& trackers, const std::string& where) {
  std::string figures;
  const auto add = [&](Plot plot, const char* curve, const Measure& measure) {
    plot.title += where;
    for (const TrackerScores* tracker : ranked(scores, measure)) {
      const size_t style = std::ranges::find(trackers, tracker) - trackers.begin();
      plot.lines.push_back({tracker->results.name, figure_text(tracker->overall, measure), style,
                            tracker->overall.curves.at(curve)});
    }
    figures += faf::format("<figure>{}</figure>\n", plot.svg());
  };
  const Protocol protocol = scores.rules.protocol;
  const Measure first = reported_measures(protocol)[0];
  const std::vector<Measure> usual = reported_measures(Protocol::kOtb);
  if (protocol == Protocol::kResets) {
    const auto low = static_cast<double>(scores.rules.lengths.low);
    const auto high = static_cast<double>(scores.rules.lengths.high);
    add({"Expected overlap", "Frames after a start", "Expected overlap",
         100 * std::ceil(high / 100), low, high},
        "expected_overlap", first);
  }
  add({"Success", "Overlap threshold", "Success rate", 1}, "success",
      protocol == Protocol::kGot10k ? first : usual[0]);
  add({"Precision", "Location error threshold (pixels)", "Precision", 50}, "precision", usual[1]);
  if (protocol != Protocol::kResets)
    add({"Normalised precision", "Normalised location error threshold", "Normalised precision",
         0.5},
        "normalised_precision", usual[2]);
  return faf::format("<div class='plots'>\n{}</div>\n", figures);
}

}  // namespace

std::string html_report(const Scores& scores) {
  const std::vector<Measure> measures = reported_measures(scores.rules.protocol);
  const Trackers trackers = ranked(scores, measures[0]);
  const Dataset& dataset = scores.dataset;
  const std::string where = dataset.benchmark == Benchmark::kPlain ? "" : " on " + dataset.title();
  std::string page =
      faf::format("{0}<title>{1}</title>\n<h1>{1}</h1>\n<p>{2}. {3}{4}</p>\n", kHead,
                  markup_text("Tracking results" + where), markup_text(dataset.description()),
                  rule_text(scores.rules),
                  scores.rules.drop_absent ? " Frames without a target are left out." : "");
  page += overall_table(trackers, measures);
  for (const std::string& text : difference_texts(scores))
    page += faf::format("<p>{}</p>\n", markup_text(text));
  if (scores.rules.protocol != Protocol::kResets) page += kCountsText;
  page += plots(scores, trackers, where);
  page += "<h2>By sequence</h2>\n<p>Click a heading to sort by it.</p>\n";
  return page + sequence_table(scores, trackers, measures) + kScript;
}

}  // namespace faf::eval
