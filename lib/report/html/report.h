#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/json.h"
#include "report/html/charts.h"

namespace disttrain::html {

// The contents of a run's files. Those that it does not have yet are empty.
struct RunRecord {
  std::string name;
  Json config;
  Json summary;
  Json plan;
  std::vector<Json> events;  // of metrics.jsonl, evaluations.jsonl and progress.jsonl
};

// What `bench --json` wrote.
struct BenchRecord {
  std::string name;
  Json report;
};

// One page, which needs no other file and no network.
std::string report_page(const std::vector<RunRecord>& runs,
                        const std::vector<BenchRecord>& benchmarks);

// Its parts.
std::string describe_runs(const std::vector<RunRecord>& runs);

// Each cost has `data_seconds` and the like.
std::string step_time_chart(std::string_view title,
                            const std::vector<std::pair<std::string, Json>>& costs);

// Each result has a `strategy`, `workers` and `samples_per_second`. Nothing unless the workers
// vary.
std::string scaling_chart(const std::vector<Json>& results);

}  // namespace disttrain::html
