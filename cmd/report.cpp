#include "report/html/report.h"

#include "cmd/commands.h"
#include "core/log.h"
#include "report/metrics_file.h"

namespace disttrain {
namespace {

html::RunRecord read_run(const RunFolder& folder) {
  if (!folder.holds_run()) throw InputError("{} is not a run's folder", folder.path.string());
  const auto read = [](const fs::path& file) {
    return fs::exists(file) ? read_json(file) : Json::object();
  };
  html::RunRecord run{fs::canonical(folder.path).filename(),
                      read_json(folder.config()),
                      read(folder.summary()),
                      read(folder.plan()),
                      {}};
  for (const fs::path& file : {folder.metrics(), folder.evaluations(), folder.progress()})
    std::ranges::move(read_events(file), std::back_inserter(run.events));
  return run;
}

}  // namespace

void write_report(const RunFolder& folder) {
  write_atomically(folder.report(), html::report_page({read_run(folder)}, {}));
}

int report_command(const Words& sources, const std::string& output) {
  std::vector<html::RunRecord> runs;
  std::vector<html::BenchRecord> benchmarks;
  std::vector<fs::path> spared;
  for (const std::string& source : sources) {
    if (fs::is_regular_file(source)) {
      benchmarks.push_back({source, read_json(spared.emplace_back(source))});
      if (!benchmarks.back().report.contains("results"))
        throw InputError("{} is not a file from bench --json", source);
      continue;
    }
    const RunFolder folder{source};
    html::RunRecord run = read_run(folder);
    if (std::ranges::count(runs, run.name, &html::RunRecord::name) > 0) run.name = source;
    runs.push_back(std::move(run));
    std::ranges::remove_copy(folder.contents(), std::back_inserter(spared), folder.report());
  }
  const Output out(output, spared);
  try {
    out.file().write(html::report_page(runs, benchmarks));
  } catch (const Json::exception& error) {
    throw InputError("one of these has a file that disttrain did not write so: {}", error.what());
  }
  out.finish();
  if (out.is_file()) log::info("Wrote {}", output);
  return 0;
}

}  // namespace disttrain
