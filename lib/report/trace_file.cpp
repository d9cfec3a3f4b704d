#include "report/trace_file.h"

#include <fcntl.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "core/json.h"

namespace disttrain {

void write_trace(const fs::path& path, const std::vector<RankTimeline>& ranks) {
  const Draft draft(path);
  const File file(draft.path(), O_WRONLY | O_CREAT);
  for (int process = 1; const RankTimeline& rank : ranks) {
    std::string text = process == 1 ? "{\"traceEvents\":[\n" : ",\n";
    text += Json{{"ph", "M"},
                 {"name", "process_name"},
                 {"pid", process},
                 {"args", {{"name", rank.name}}}}
                .dump();
    for (const Timeline::Event& event : rank.events) {
      // Whole nanoseconds, so that rounding never makes neighbours overlap.
      const double start = std::round(event.start * 1e9);
      Json fields{
          {"ph", "X"},
          {"name", std::string(event.name.data(), ::strnlen(event.name.data(), event.name.size()))},
          {"pid", process},
          {"tid", 1 + std::abs(event.thread)},
          {"ts", start / 1e3},
          {"dur", (std::round(event.end * 1e9) - start) / 1e3}};
      if (event.step > 0) fields["args"]["step"] = event.step;
      text += ",\n" + fields.dump();
    }
    file.write(text);
    ++process;
  }
  file.write("\n]}\n");
  draft.publish();
}

}  // namespace disttrain
