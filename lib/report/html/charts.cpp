#include "report/html/charts.h"

#include <fmt/format.h>

#include <cmath>

#include "core/range.h"
#include "report/html/markup.h"

namespace disttrain::html {
namespace {

using Points = std::vector<std::pair<double, double>>;

std::string classes_of(size_t colour, bool dashed = false) {
  return fmt::format("c{}{}", colour % 8, dashed ? " dashed" : "");
}

std::string legend_entry(const std::string& name, const std::string& classes) {
  return wrap("span", "", wrap("i", "key " + classes, "") + escape(name));
}

std::string brief(double number) {
  const double size = std::abs(number);
  return size >= 1e6   ? fmt::format("{:.4g}M", number / 1e6)
         : size >= 1e4 ? fmt::format("{:.4g}k", number / 1e3)
                       : fmt::format("{:.5g}", number);
}

// From values to places in the picture, with round ticks.
struct Axis {
  double from;
  double to;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  double step = 1;

  void cover(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }

  void settle(double smallest_step, bool ends_on_ticks) {
    const double margin = most - least > 1e-9 * std::abs(most) ? 0
                          : most == 0                          ? 1
                                                               : std::abs(most) / 10;
    least -= margin;
    most += margin;
    const double rough = std::max((most - least) / 5, smallest_step);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    if (!ends_on_ticks) return;
    least = std::floor(least / step) * step;
    most = std::ceil(most / step) * step;
  }

  std::vector<double> ticks() const {
    std::vector<double> all;
    for (auto count = std::llround(std::ceil(least / step - 1e-6));
         static_cast<double>(count) <= most / step + 1e-6; ++count)
      all.push_back(static_cast<double>(count) * step);
    return all;
  }

  double place(double value) const { return from + (to - from) * (value - least) / (most - least); }
};

// Neighbours are averaged, so that a long run makes no larger a page.
Points thinned(const Points& points) {
  const int64_t count = std::min<int64_t>(std::ssize(points), 250);
  Points kept;
  for (int64_t index = 0; index < count; ++index) {
    const Range own = Range{0, std::ssize(points)}.part(index, count);
    double mean = 0;
    for (const auto& [x, y] : own.of(std::span(points)))
      mean += y / static_cast<double>(own.size());
    kept.emplace_back(points[own.end - 1].first, mean);
  }
  return kept;
}

std::string draw(const Series& series, const Axis& across, const Axis& up) {
  constexpr size_t most_dots = 30;
  std::string line;
  std::string dots;
  for (const auto& [x, y] : series.points) {
    line += fmt::format("{:.1f},{:.1f} ", across.place(x), up.place(y));
    if (series.points.size() > most_dots) continue;
    dots += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}: {} at {:.0f}</title></circle>)",
        across.place(x), up.place(y), series.points.size() == 1 ? 4 : 2.4, escape(series.name),
        brief(y), x);
  }
  return wrap("g", classes_of(series.colour, series.dashed),
              fmt::format(R"(<polyline points="{}"/>{})", line, dots));
}

}  // namespace

std::string line_chart(std::string_view title, std::string_view x_name, std::vector<Series> all,
                       bool from_zero) {
  Axis across{48, 348};
  Axis up{166, 8};
  for (Series& series : all) {
    std::erase_if(series.points, [](const auto& point) { return !std::isfinite(point.second); });
    series.points = thinned(series.points);
    for (const auto& [x, y] : series.points) {
      across.cover(x);
      up.cover(y);
    }
  }
  std::erase_if(all, [](const Series& series) { return series.points.empty(); });
  if (all.empty()) return "";
  if (from_zero) up.cover(0);
  across.settle(1, /*ends_on_ticks=*/false);
  up.settle(0, /*ends_on_ticks=*/true);

  std::string picture =
      fmt::format(R"(<text x="{}" y="197" text-anchor="end">{}</text>)", across.to, escape(x_name));
  for (const double tick : up.ticks()) {
    picture += fmt::format(
        R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/><text x="{0}" dx="-6" y="{2:.1f}" dy="4" text-anchor="end">{3}</text>)",
        across.from, across.to, up.place(tick), brief(tick));
  }
  for (const double tick : across.ticks())
    picture += fmt::format(R"(<text x="{:.1f}" y="182" text-anchor="middle">{}</text>)",
                           across.place(tick), brief(tick));
  std::string legend;
  for (const Series& series : all) {
    picture += draw(series, across, up);
    if (!series.name.empty())
      legend += legend_entry(series.name, classes_of(series.colour, series.dashed));
  }
  return card(title,
              fmt::format(R"(<svg viewBox="0 0 364 200" role="img" aria-label="{}">{}</svg>)",
                          escape(title), picture) +
                  wrap("div", "legend", legend));
}

std::string bar_chart(std::string_view title, const std::vector<Bar>& bars,
                      const std::vector<std::string>& parts) {
  if (bars.empty()) return "";
  double longest = std::numeric_limits<double>::min();
  for (const Bar& bar : bars)
    longest = std::max(longest, std::reduce(bar.parts.begin(), bar.parts.end()));
  std::string rows;
  for (const Bar& bar : bars) {
    std::string pieces;
    for (size_t part = 0; part < bar.parts.size(); ++part) {
      const double share =
          100 * bar.parts[part] /
          std::reduce(bar.parts.begin(), bar.parts.end(), std::numeric_limits<double>::min());
      const std::string hint =
          parts.empty() ? "" : fmt::format("{}: {:.0f}%", escape(parts[part]), share);
      pieces += fmt::format(R"(<i class="{}" style="width:{:.2f}%" title="{}"></i>)",
                            classes_of(part), 100 * bar.parts[part] / longest, hint);
    }
    rows += wrap("span", "", escape(bar.name)) + wrap("div", "bar", pieces) +
            wrap("span", "r", escape(bar.total));
  }
  std::string legend;
  for (size_t part = 0; part < parts.size(); ++part)
    legend += legend_entry(parts[part], classes_of(part));
  return card(title, wrap("div", "bars", rows) + wrap("div", "legend", legend));
}

}  // namespace disttrain::html
