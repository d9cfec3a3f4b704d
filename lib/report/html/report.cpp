#include "report/html/report.h"

#include <fmt/format.h>

#include <set>

#include "core/text.h"
#include "report/bench_table.h"
#include "report/html/markup.h"

namespace disttrain::html {
namespace {

std::string describe_benchmark(const BenchRecord& benchmark) {
  std::vector<Json> ran;
  std::vector<Bar> speeds;
  std::vector<std::pair<std::string, Json>> costs;
  for (const Json& result : benchmark.report.at("results")) {
    if (result.contains("error")) continue;
    const std::string name = fmt::format("{} × {}", result.at("strategy").get<std::string>(),
                                         result.at("workers").dump());
    const double rate = result.at("samples_per_second");
    ran.push_back(result);
    speeds.push_back({name, {rate}, with_commas(static_cast<int64_t>(rate))});
    costs.emplace_back(name, result);
  }
  const std::string charts = bar_chart("Samples a second, by strategy and workers", speeds) +
                             step_time_chart("Where a step's time goes", costs) +
                             scaling_chart(ran);
  return section(
      "Benchmark " + benchmark.name,
      wrap("div", "grid", charts) + card("", table(bench_rows(benchmark.report), bench_alignment)));
}

}  // namespace

std::string step_time_chart(std::string_view title,
                            const std::vector<std::pair<std::string, Json>>& costs) {
  const std::vector<std::string> parts{"data", "compute", "communication", "update"};
  std::vector<Bar> bars;
  for (const auto& [name, cost] : costs) {
    std::vector<double> seconds;
    for (const std::string& part : parts) seconds.push_back(cost.at(part + "_seconds"));
    bars.push_back({name, seconds, human_duration(std::reduce(seconds.begin(), seconds.end()))});
  }
  return bar_chart(title, bars, parts);
}

std::string scaling_chart(const std::vector<Json>& results) {
  std::vector<Series> all;
  std::set<double> counts;
  for (const Json& result : results) {
    const std::string strategy = result.at("strategy");
    auto own = std::ranges::find(all, strategy, &Series::name);
    if (own == all.end()) own = all.insert(own, {strategy, all.size()});
    counts.insert(
        own->points.emplace_back(result.at("workers"), result.at("samples_per_second")).first);
    std::ranges::sort(own->points);
  }
  return counts.size() < 2
             ? ""
             : line_chart("Scaling: samples a second", "workers", all, /*from_zero=*/true);
}

std::string report_page(const std::vector<RunRecord>& runs,
                        const std::vector<BenchRecord>& benchmarks) {
  std::string body = runs.empty() ? "" : describe_runs(runs);
  for (const BenchRecord& benchmark : benchmarks) body += describe_benchmark(benchmark);
  if (runs.size() != 1)
    return page(runs.empty() ? "Benchmark" : counted(std::ssize(runs), "run"), "A disttrain report",
                body);
  const RunRecord& run = runs[0];
  const auto type_of = [&](const char* key) {
    return run.config.at(key).at("type").get<std::string>();
  };
  return page(run.name,
              fmt::format("{} on {}, by {} with the strategy {}: {}", type_of("model"),
                          type_of("dataset"), type_of("optimizer"), type_of("strategy"),
                          run.summary.value("error", run.summary.value("status", "starting"))),
              body);
}

}  // namespace disttrain::html
