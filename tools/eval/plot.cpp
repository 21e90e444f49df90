#include "tools/eval/plot.h"

#include <cmath>

namespace faf::eval {
namespace {

constexpr double kWidth = 440, kLeft = 56, kRight = 424, kTop = 34, kBottom = 314;
constexpr double kLegendTop = 374, kLegendStep = 18;
constexpr int kTicks = 5;
// Okabe and Ito's colours, which the colour-blind can tell apart.
constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                    "#e69f00", "#56b4e9", "#000000"};
constexpr const char* kDashes[] = {"none", "7 3", "2 3", "8 3 2 3"};

double across(double share) { return std::lerp(kLeft, kRight, share); }
double down(double share) { return kBottom - (kBottom - kTop) * share; }
double legend_y(size_t rank) { return kLegendTop + kLegendStep * static_cast<double>(rank); }

std::string text(double x, double y, const char* anchor, const std::string& words,
                 const char* more = "") {
  return faf::format("<text x='{:.4g}' y='{:.4g}' text-anchor='{}' {}>{}</text>", x, y, anchor,
                     more, io::markup_text(words));
}

std::string band(double from, double to, const char* paint) {
  return faf::format("<path d='M{0:.4g} {2}H{1:.4g}V{3}H{0:.4g}z' {4}/>", across(from), across(to),
                     kTop, kBottom, paint);
}

std::string axes(const Plot& plot) {
  std::string svg = band(plot.band_low / plot.x_end, plot.band_high / plot.x_end, "fill='#eef3f8'");
  for (int tick = 0; tick <= kTicks; ++tick) {
    const double share = static_cast<double>(tick) / kTicks;
    svg += faf::format("<path stroke='#ddd' d='M{:.4g} {}V{}M{} {:.4g}H{}'/>", across(share), kTop,
                       kBottom, kLeft, down(share), kRight);
    svg += text(across(share), kBottom + 16, "middle", faf::format("{:g}", share * plot.x_end));
    svg += text(kLeft - 6, down(share) + 4, "end", faf::format("{:g}", share));
  }
  svg += band(0, 1, "fill='none' stroke='#555'");
  svg += text(across(0.5), kTop - 13, "middle", plot.title, "font-size='14' font-weight='bold'");
  svg += text(across(0.5), kBottom + 35, "middle", plot.x_label);
  return svg + text(-down(0.5), 18, "middle", plot.y_label, "transform='rotate(-90)'");
}

std::string line_with_legend(const Plot::Line& line, double x_end, double legend) {
  const std::string stroke = faf::format(
      "fill='none' stroke-width='2' stroke-linejoin='round' stroke='{}' stroke-dasharray='{}'",
      kColours[line.style % std::size(kColours)],
      kDashes[line.style / std::size(kColours) % std::size(kDashes)]);
  std::string points;
  for (size_t i = 0; i < line.curve.values.size(); ++i) {
    const double x = static_cast<double>(i) * line.curve.step / x_end;
    const double y = line.curve.values[i];
    if (std::isfinite(y)) points += faf::format("{:.4g},{:.4g} ", across(x), down(y));
  }
  return faf::format("<polyline {0} points='{1}'/><path {0} d='M{2} {3}h28'/>", stroke, points,
                     kLeft, legend - 4) +
         text(kLeft + 36, legend, "start", faf::format("[{}] {}", line.figure, line.name));
}

}  // namespace

std::string Plot::svg() const {
  std::string content = axes(*this);
  // The best is drawn last, on top.
  for (size_t rank = lines.size(); rank-- > 0;)
    content += line_with_legend(lines[rank], x_end, legend_y(rank));
  return faf::format(
      "<svg xmlns='http://www.w3.org/2000/svg' role='img' font-family='Helvetica, Arial, "
      "sans-serif' font-size='12' viewBox='0 0 {} {}'><title>{}</title><rect width='100%' "
      "height='100%' fill='#fff'/>{}</svg>\n",
      kWidth, legend_y(lines.size()), io::markup_text(title), content);
}

}  // namespace faf::eval
