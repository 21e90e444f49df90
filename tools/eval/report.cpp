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
      return "The tracker starts again five frames after each failure. EAO is the mean expected "
             "overlap over lengths " +
             std::to_string(rules.lengths.low) + " to " + std::to_string(rules.lengths.high) +
             ". Robustness is failures in 100 frames, so lower is better. The success and "
             "precision plots are of these restarted runs.";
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

std::string cell(const std::string& content, const std::string& kind = "") {
  return (kind.empty() ? "<td>" : "<td class='" + kind + "'>") + content + "</td>";
}

std::string row_head(const std::string& name) { return "<tr><th>" + markup_text(name) + "</th>"; }

class Page {
 public:
  explicit Page(const Scores& scores)
      : scores_(scores),
        measures_(reported_measures(scores.rules.protocol)),
        order_(ranked(scores, measures_[0])) {}

  std::string html() const {
    const std::string title = markup_text("Tracking results" + where());
    std::string page = kHead + ("<title>" + title + "</title>\n<h1>" + title + "</h1>\n<p>") +
                       markup_text(scores_.dataset.description()) + ". " +
                       rule_text(scores_.rules) +
                       (scores_.rules.drop_absent ? " Frames without a target are left out." : "") +
                       "</p>\n" + overall_table();
    for (const std::string& text : difference_texts(scores_))
      page += "<p>" + markup_text(text) + "</p>\n";
    if (scores_.rules.protocol != Protocol::kResets) page += kCountsText;
    page += "<div class='plots'>\n";
    for (const Plot& plot : plots()) page += "<figure>" + plot.svg() + "</figure>\n";
    return page + "</div>\n<h2>By sequence</h2>\n<p>Click a heading to sort by it.</p>\n" +
           sequence_table() + kScript;
  }

 private:
  std::string where() const {
    return scores_.dataset.benchmark == Benchmark::kPlain ? "" : " on " + scores_.dataset.title();
  }

  // Among several trackers, the best of a measure stands out.
  std::string kind_of(const Figures& own, const Measure& measure, const auto& figures_of) const {
    const double value = own.values.at(measure.key);
    bool beats_one = false;
    for (const TrackerScores* tracker : order_) {
      const double other = figures_of(*tracker).values.at(measure.key);
      const double lead = measure.lower_is_better ? other - value : value - other;
      if (lead < 0) return "";
      beats_one = beats_one || lead > 0;
    }
    return beats_one ? "best" : "";
  }

  std::string overall_table() const {
    std::string table = "<div class='wide'><table><thead>" + row_head("Tracker") + "<th>Runs</th>";
    for (const Measure& measure : measures_) table += "<th>" + std::string(measure.label) + "</th>";
    table += "</tr></thead><tbody>\n";
    for (const TrackerScores* tracker : order_) {
      table += row_head(tracker->results.name) + cell(std::to_string(tracker->by_run.size()));
      for (const Measure& measure : measures_) {
        const std::string spread = spread_text(*tracker, measure);
        table += cell(figure_text(tracker->overall, measure) +
                          (spread.empty() ? "" : "<br><small>" + spread + "</small>"),
                      kind_of(tracker->overall, measure, std::mem_fn(&TrackerScores::overall)));
      }
      table += "</tr>\n";
    }
    return table + "</tbody></table></div>\n";
  }

  // One sequence is too little for an EAO. Beside other trackers, there is room for less.
  std::vector<Measure> sequence_measures() const {
    if (scores_.rules.protocol == Protocol::kResets)
      return {measures_[1], {"failures", "Failures", true, 1}};
    if (order_.size() == 1) return measures_;
    return {measures_.begin(), measures_.begin() + (order_.size() > 3 ? 1 : 3)};
  }

  std::string sequence_table() const {
    const std::vector<Measure> measures = sequence_measures();
    const auto heading = [](const std::string& text) {
      return "<th><button>" + markup_text(text) + "</button></th>";
    };
    std::string groups = "<tr><th></th><th></th>";
    std::string headings = "<tr>" + heading("Sequence") + heading("Frames");
    for (const Measure& measure : measures) {
      groups += "<th colspan='" + std::to_string(order_.size()) + "'>" + measure.label + "</th>";
      for (const TrackerScores* tracker : order_)
        headings += heading(order_.size() > 1 ? tracker->results.name : measure.label);
    }
    std::string table = "<div class='wide'><table><thead>" +
                        (order_.size() > 1 ? groups + "</tr>" : "") + headings +
                        "</tr></thead><tbody>\n";
    for (size_t i = 0; i < scores_.dataset.sequences.size(); ++i) {
      const auto figures_of = [i](const TrackerScores& tracker) -> auto& {
        return tracker.by_sequence[i];
      };
      table += row_head(scores_.dataset.sequences[i].name) +
               cell(std::to_string(order_[0]->tallies[i][0].overlaps.size()));
      for (const Measure& measure : measures) {
        for (const TrackerScores* tracker : order_)
          table += cell(figure_text(figures_of(*tracker), measure),
                        kind_of(figures_of(*tracker), measure, figures_of));
      }
      table += "</tr>\n";
    }
    return table + "</tbody></table></div>\n";
  }

  Plot filled(Plot plot, const char* curve, const Measure& measure) const {
    plot.title += where();
    for (const TrackerScores* tracker : ranked(scores_, measure)) {
      const size_t style = std::ranges::find(order_, tracker) - order_.begin();
      plot.lines.push_back({tracker->results.name, figure_text(tracker->overall, measure), style,
                            tracker->overall.curves.at(curve)});
    }
    return plot;
  }

  std::vector<Plot> plots() const {
    const Rules& rules = scores_.rules;
    std::vector<Plot> all;
    if (rules.protocol == Protocol::kResets) {
      const auto low = static_cast<double>(rules.lengths.low);
      const auto high = static_cast<double>(rules.lengths.high);
      all.push_back(filled({"Expected overlap", "Frames after a start", "Expected overlap",
                            100 * std::ceil(high / 100), low, high},
                           "expected_overlap", measures_[0]));
    }
    const std::vector<Measure> usual = reported_measures(Protocol::kOtb);
    all.push_back(filled({"Success", "Overlap threshold", "Success rate", 1}, "success",
                         rules.protocol == Protocol::kGot10k ? measures_[0] : usual[0]));
    all.push_back(filled({"Precision", "Location error threshold (pixels)", "Precision", 50},
                         "precision", usual[1]));
    if (rules.protocol != Protocol::kResets)
      all.push_back(filled({"Normalised precision", "Normalised location error threshold",
                            "Normalised precision", 0.5},
                           "normalised_precision", usual[2]));
    return all;
  }

  const Scores& scores_;
  std::vector<Measure> measures_;
  std::vector<const TrackerScores*> order_;
};

}  // namespace

std::string html_report(const Scores& scores) { return Page(scores).html(); }

}  // namespace faf::eval
