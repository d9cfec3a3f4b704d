// The sections about one run, or several side by side.
#include <fmt/ranges.h>

#include <cmath>

#include "core/text.h"
#include "report/html/markup.h"
#include "report/html/report.h"
#include "report/placements.h"

namespace disttrain::html {
namespace {

using Runs = std::vector<RunRecord>;
using Cells = std::vector<std::string>;
using Facts = std::vector<std::pair<std::string, std::string>>;

void add_once(Cells& list, const std::string& word) {
  if (std::ranges::count(list, word) == 0) list.push_back(word);
}

Facts facts_of(const RunRecord& run) {
  const Json& summary = run.summary;
  const Json metrics = summary.value("metrics", Json::object());
  Facts facts;
  for (const char* split : {"test", "validation", "train"}) {
    if (!facts.empty() || !metrics.contains(split)) continue;
    for (const auto& [name, value] : metrics[split].items()) {
      if (value.is_number())
        facts.emplace_back(fmt::format("{} {}", split, name),
                           fmt::format("{:#.4g}", value.get<double>()));
    }
  }
  if (summary.value("samples_per_second", Json()).is_number()) {
    facts.emplace_back("samples/s", with_commas(summary["samples_per_second"]));
    facts.emplace_back("training time", human_duration(summary.at("seconds")));
  }
  facts.emplace_back("steps", with_commas(summary.value("steps", int64_t{0})));
  if (summary.value("restarts", 0) > 0) facts.emplace_back("restarts", summary["restarts"].dump());
  return facts;
}

// A row for each key and a column for each run. With `only_differences`, rows that are alike go.
std::vector<Cells> side_by_side(const Runs& runs,
                                const std::function<Facts(const RunRecord&)>& list,
                                bool only_differences) {
  std::vector<Cells> rows{{""}};
  std::map<std::string, size_t> places;
  for (const RunRecord& run : runs) {
    rows[0].push_back(run.name);
    for (const auto& [key, value] : list(run)) {
      const auto [place, is_new] = places.emplace(key, rows.size());
      if (is_new) rows.emplace_back(runs.size() + 1, "–")[0] = key;
      rows[place->second][rows[0].size() - 1] = value;
    }
  }
  const auto is_alike = [&](const Cells& row) {
    return only_differences && !row[0].empty() &&
           std::all_of(row.begin() + 1, row.end(),
                       [&](const std::string& cell) { return cell == row[1]; });
  };
  std::erase_if(rows, is_alike);
  return rows;
}

std::string headlines(const Runs& runs) {
  if (runs.size() > 1) {
    const auto with_status = [](const RunRecord& run) {
      Facts facts = facts_of(run);
      facts.emplace_back("status", run.summary.value("status", "starting"));
      return facts;
    };
    return section("Results", card("", table(side_by_side(runs, with_status, false),
                                             "l" + std::string(runs.size(), 'r'))));
  }
  std::string tiles;
  for (const auto& [name, value] : facts_of(runs[0]))
    tiles += card("", wrap("p", "", escape(name)) + wrap("div", "figure", escape(value)));
  return wrap("div", "tiles", tiles);
}

// One run's parts differ in colour. Several runs do, and their training parts are dashed.
std::vector<Series> curves_of(const Runs& runs, const std::string& metric) {
  const Cells splits{"train", "validation", "test"};
  const bool is_of_steps =
      metric == "batch_loss" || metric == "learning_rate" || metric == "samples_per_second";
  std::vector<Series> all;
  for (size_t index = 0; index < runs.size(); ++index) {
    for (size_t split = 0; split < splits.size(); ++split) {
      const std::string part = is_of_steps ? "" : splits[split];
      Series series = runs.size() == 1 ? Series{part, split}
                                       : Series{runs[index].name + " " + part, index,
                                                split == 0 && !is_of_steps};
      for (const Json& event : runs[index].events) {
        const auto value = event.find(metric);
        if (value != event.end() && value->is_number() && event.at("split") == splits[split])
          series.points.emplace_back(event.at("step"), *value);
      }
      std::ranges::sort(series.points);
      all.push_back(std::move(series));
    }
  }
  return all;
}

std::string curves(const Runs& runs) {
  Cells metrics;
  for (const RunRecord& run : runs) {
    for (const Json& event : run.events) {
      for (const auto& [name, value] : event.items()) add_once(metrics, name);
    }
  }
  std::string charts;
  for (const std::string& metric : metrics) {
    if (std::ranges::count(Cells{"step", "epoch", "split", "best_step", "samples_per_second"},
                           metric) > 0)
      continue;
    std::vector<Series> all = curves_of(runs, metric);
    if (std::ranges::none_of(all, [](const Series& series) { return series.points.size() > 1; }))
      continue;
    std::string title = metric;
    std::ranges::replace(title, '_', ' ');
    charts += line_chart(title, "step", std::move(all),
                         /*from_zero=*/metric == "learning_rate");
  }
  return charts.empty() ? "" : section("Curves", wrap("div", "grid", charts));
}

std::string speed(const Runs& runs) {
  std::vector<std::pair<std::string, Json>> costs;
  std::vector<Json> results;
  std::vector<Bar> rates;
  for (const RunRecord& run : runs) {
    for (int worker = 0;
         const Json& cost : run.summary.value("per_step_by_worker", Json::array())) {
      costs.emplace_back(
          fmt::format("{}worker {}", runs.size() > 1 ? run.name + ", " : "", worker++), cost);
    }
    const Json rate = run.summary.value("samples_per_second", Json());
    if (runs.size() == 1 || !rate.is_number() || run.plan.empty()) continue;
    results.push_back({{"strategy", run.plan.at("strategy")},
                       {"workers", run.plan.at("workers")},
                       {"samples_per_second", rate}});
    rates.push_back({fmt::format("{} ({} × {})", run.name, run.plan["strategy"].get<std::string>(),
                                 run.plan["workers"].dump()),
                     {rate.get<double>()},
                     with_commas(rate)});
  }
  const std::string charts = line_chart("samples a second", "step",
                                        curves_of(runs, "samples_per_second"), /*from_zero=*/true) +
                             bar_chart("Over the whole run", rates) + scaling_chart(results) +
                             step_time_chart("Where a step's time goes", costs);
  return charts.empty() ? "" : section("Speed", wrap("div", "grid", charts));
}

std::string folded(std::string_view summary, std::string_view markup, bool is_open) {
  return card("", fmt::format("<details{}><summary>{}</summary>{}</details>",
                              is_open ? " open" : "", escape(summary), markup));
}

std::string placements(const Runs& runs) {
  constexpr size_t most_open_rows = 25;
  std::string cards;
  for (const RunRecord& run : runs) {
    if (run.plan.empty()) continue;
    const std::vector<Cells> rows = placement_rows(run.plan);
    double bytes = 0;
    for (const Json& each : run.plan.at("parameters")) bytes += each.at("bytes").get<double>();
    const std::string title = fmt::format(
        "{}{}, {}, on {} and {}", runs.size() > 1 ? run.name + ": " : "",
        counted(std::ssize(rows) - 1, "tensor"), human_bytes(bytes),
        counted(run.plan.at("workers"), "worker"), counted(run.plan.at("servers"), "server"));
    cards += folded(title, table(rows, placement_alignment),
                    runs.size() == 1 && rows.size() <= most_open_rows);
  }
  return section("Placement of parameters", cards);
}

void flatten(const std::string& key, const Json& value, Facts& facts) {
  if (!value.is_object())
    return void(
        facts.emplace_back(key, value.is_string() ? value.get<std::string>() : value.dump()));
  for (const auto& [name, inner] : value.items())
    flatten(key.empty() ? name : fmt::format("{}.{}", key, name), inner, facts);
}

std::string configs(const Runs& runs) {
  if (runs.size() == 1)
    return section("Config", folded("Every key, with its default filled in",
                                    wrap("pre", "", escape(runs[0].config.dump(2))), false));
  const auto keys_of = [](const RunRecord& run) {
    Facts facts;
    flatten("", run.config, facts);
    std::erase_if(facts, [](const auto& fact) { return fact.first == "output"; });
    return facts;
  };
  const std::vector<Cells> rows = side_by_side(runs, keys_of, true);
  return section(
      "Differences in the configs",
      card("", rows.size() == 1 ? "None." : table(rows, std::string(runs.size() + 1, 'l'))));
}

}  // namespace

std::string describe_runs(const Runs& runs) {
  return headlines(runs) + (runs.size() > 1 ? configs(runs) : "") + curves(runs) + speed(runs) +
         placements(runs) + (runs.size() == 1 ? configs(runs) : "");
}

}  // namespace disttrain::html
