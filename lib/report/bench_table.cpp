#include "report/bench_table.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/text.h"

namespace disttrain {

std::vector<std::vector<std::string>> bench_rows(const Json& report) {
  std::vector<std::vector<std::string>> rows{{"strategy", "workers", "samples/s", "spread",
                                              "speed-up", "data", "compute", "comm", "update",
                                              "sent/step", "memory", "loss"}};
  for (const Json& result : report.at("results")) {
    const Json& workers = result.at("workers");
    std::vector<std::string>& row = rows.emplace_back();
    row = {result.at("strategy"), workers.is_null() ? "" : workers.dump()};
    if (result.contains("error")) {
      row.push_back("failed: " + result.at("error").get<std::string>());
      continue;
    }
    const auto number = [&](const char* key) { return result.at(key).get<double>(); };
    const double rate = number("samples_per_second");
    row.insert(row.end(),
               {with_commas(static_cast<int64_t>(rate)),
                fmt::format("±{:.0f}%", 50 * (number("fastest") - number("slowest")) / rate),
                fmt::format("{:.2f}", number("speedup"))});
    for (const char* part :
         {"data_seconds", "compute_seconds", "communication_seconds", "update_seconds"}) {
      row.push_back(human_duration(number(part)));
    }
    row.insert(row.end(),
               {human_bytes(number("bytes_per_step")), human_bytes(number("peak_memory")),
                fmt::format("{:#.4g}", number("loss"))});
  }
  return rows;
}

}  // namespace disttrain
