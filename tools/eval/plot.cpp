#include "tools/eval/plot.h"

#include <cmath>
#include <sstream>

#include "tools/io/text.h"

namespace faf::eval {
namespace {

constexpr double kWidth = 440, kLeft = 56, kRight = 424, kTop = 34, kBottom = 314;
constexpr double kLegendTop = 374, kLegendStep = 18;
constexpr int kTicks = 5;
// Okabe and Ito's colours, which the colour-blind can tell apart.
constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                    "#e69f00", "#56b4e9", "#000000"};
constexpr const char* kDashes[] = {"none", "7 3", "2 3", "8 3 2 3"};

std::string stroke(size_t style) {
  return std::string(" fill='none' stroke-width='2' stroke-linejoin='round' stroke='") +
         kColours[style % std::size(kColours)] + "' stroke-dasharray='" +
         kDashes[style / std::size(kColours) % std::size(kDashes)] + '\'';
}

class Canvas {
 public:
  explicit Canvas(const Plot& plot) : plot_(plot) { out_.precision(4); }

  std::string draw() {
    out_ << "<svg xmlns='http://www.w3.org/2000/svg' role='img' font-family='Helvetica, Arial, "
            "sans-serif' font-size='12' viewBox='0 0 "
         << kWidth << ' ' << legend_y(plot_.lines.size()) << "'><title>"
         << io::markup_text(plot_.title)
         << "</title><rect width='100%' height='100%' fill='#fff'/>";
    draw_axes();
    // The best is drawn last, on top.
    for (size_t rank = plot_.lines.size(); rank-- > 0;)
      draw_line(plot_.lines[rank], legend_y(rank));
    out_ << "</svg>\n";
    return out_.str();
  }

 private:
  double across(double x) const { return kLeft + (kRight - kLeft) * x / plot_.x_end; }
  static double down(double y) { return kBottom - (kBottom - kTop) * y; }
  static double legend_y(size_t rank) {
    return kLegendTop + kLegendStep * static_cast<double>(rank);
  }

  void text(double x, double y, const char* anchor, const std::string& words,
            const char* more = "") {
    out_ << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "' " << more << '>'
         << io::markup_text(words) << "</text>";
  }

  void rectangle(double from, double to, const char* paint) {
    out_ << "<path d='M" << across(from) << ' ' << kTop << 'H' << across(to) << 'V' << kBottom
         << 'H' << across(from) << "z' " << paint << "/>";
  }

  void draw_axes() {
    rectangle(plot_.band_low, plot_.band_high, "fill='#eef3f8'");
    for (int tick = 0; tick <= kTicks; ++tick) {
      const double share = static_cast<double>(tick) / kTicks;
      const double x = across(share * plot_.x_end);
      out_ << "<path stroke='#ddd' d='M" << x << ' ' << kTop << 'V' << kBottom << 'M' << kLeft
           << ' ' << down(share) << 'H' << kRight << "'/>";
      text(x, kBottom + 16, "middle", io::to_text(static_cast<float>(share * plot_.x_end)));
      text(kLeft - 6, down(share) + 4, "end", io::to_text(static_cast<float>(share)));
    }
    rectangle(0, plot_.x_end, "fill='none' stroke='#555'");
    text((kLeft + kRight) / 2, kTop - 13, "middle", plot_.title,
         "font-size='14' font-weight='bold'");
    text((kLeft + kRight) / 2, kBottom + 35, "middle", plot_.x_label);
    text(-down(0.5), 18, "middle", plot_.y_label, "transform='rotate(-90)'");
  }

  void draw_line(const Plot::Line& line, double legend) {
    out_ << "<polyline" << stroke(line.style) << " points='";
    for (size_t i = 0; i < line.curve.values.size(); ++i) {
      const double y = line.curve.values[i];
      if (std::isfinite(y))
        out_ << across(static_cast<double>(i) * line.curve.step) << ',' << down(y) << ' ';
    }
    out_ << "'/><path" << stroke(line.style) << " d='M" << kLeft << ' ' << legend - 4 << "h28'/>";
    text(kLeft + 36, legend, "start", '[' + line.figure + "] " + line.name);
  }

  const Plot& plot_;
  std::ostringstream out_;
};

}  // namespace

std::string Plot::svg() const { return Canvas(*this).draw(); }

}  // namespace faf::eval
