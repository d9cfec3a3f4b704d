#include "report/html/markup.h"

#include <fmt/format.h>

namespace disttrain::html {
namespace {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2230; --soft: #667085; --rule: #e4e7ec }
@media (prefers-color-scheme: dark) {
  :root { --page: #12151c; --card: #1b202b; --ink: #e8ebf1; --soft: #98a2b3; --rule: #2c3342 }
}
* { box-sizing: border-box }
body { margin: 0 auto; max-width: 1240px; padding: 32px 24px 56px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, "Segoe UI", Roboto, "Liberation Sans", sans-serif }
h1 { margin: 0; font-size: 26px; letter-spacing: -.02em; overflow-wrap: anywhere }
h2 { margin: 28px 0 10px; font-size: 12px; letter-spacing: .08em; text-transform: uppercase; color: var(--soft) }
h3 { margin: 0 0 6px; font-size: 14px; overflow-wrap: anywhere }
p { margin: 2px 0 0; color: var(--soft) }
.grid, .tiles { display: grid; gap: 14px; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)) }
.tiles { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); margin-top: 20px }
.card { background: var(--card); border: 1px solid var(--rule); border-radius: 10px; padding: 14px 16px; overflow-x: auto }
.card + .card, .grid + .card, .card + .grid { margin-top: 14px }
.grid > .card, .tiles > .card { margin: 0 }
@media (min-width: 760px) { .grid > .card:has(.bar > i + i) { grid-column: span 2 } }
.figure { font-size: 23px; font-weight: 600; letter-spacing: -.01em }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 5px 10px; border-bottom: 1px solid var(--rule); text-align: left }
th { color: var(--soft); font-weight: 500 }
tr:last-child td { border: 0 }
.r { text-align: right; white-space: nowrap }
summary { cursor: pointer }
pre { margin: 8px 0 0 }
svg { display: block; width: 100% }
svg text { fill: var(--soft); font-size: 11px }
svg line { stroke: var(--rule) }
polyline { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round }
circle { fill: currentColor }
.dashed { stroke-dasharray: 4 3 }
.legend { display: flex; flex-wrap: wrap; gap: 0 14px; margin-top: 4px; font-size: 12px; color: var(--soft) }
.key { display: inline-block; width: 14px; margin-right: 5px; border-top: 3px solid; vertical-align: middle }
.key.dashed { border-top-style: dotted }
.bars { display: grid; grid-template-columns: fit-content(35%) 1fr auto; gap: 7px 12px; align-items: center; margin: 8px 0 }
.bar { display: flex; gap: 1px; height: 18px }
.bar > i { background: currentColor; border-radius: 2px }
.c0 { color: #3b76e8 } .c1 { color: #ee8a2c } .c2 { color: #1fa981 } .c3 { color: #9a62dc }
.c4 { color: #dd5270 } .c5 { color: #2aa5c8 } .c6 { color: #a89526 } .c7 { color: #7d8799 }
)";

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    is_special ? escaped += fmt::format("&#{};", int{c}) : escaped += c;
  }
  return escaped;
}

std::string wrap(std::string_view tag, std::string_view classes, std::string_view markup) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag,
                     classes.empty() ? "" : fmt::format(R"( class="{}")", classes), markup);
}

std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::string markup;
  for (const std::vector<std::string>& row : rows) {
    std::string cells;
    for (size_t column = 0; column < row.size(); ++column) {
      cells += wrap(markup.empty() ? "th" : "td", alignment[column] == 'l' ? "" : "r",
                    escape(row[column]));
    }
    markup += wrap("tr", "", cells) + '\n';
  }
  return wrap("table", "", markup);
}

std::string card(std::string_view title, std::string_view markup) {
  return wrap("div", "card", (title.empty() ? "" : wrap("h3", "", escape(title))).append(markup)) +
         '\n';
}

std::string section(std::string_view title, std::string_view markup) {
  return markup.empty() ? ""
                        : wrap("section", "", wrap("h2", "", escape(title)).append(markup)) + '\n';
}

std::string page(std::string_view title, std::string_view subtitle, std::string_view markup) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
<p>{2}</p>
{3}</html>
)",
                     escape(title), style, escape(subtitle), markup);
}

}  // namespace disttrain::html
