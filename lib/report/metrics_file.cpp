#include "report/metrics_file.h"

#include <fcntl.h>

#include <fstream>
#include <nlohmann/json.hpp>

namespace disttrain {

namespace {

// visit(event, where its line ends).
void for_each_event(const fs::path& path, const std::function<void(Json, int64_t)>& visit) {
  std::ifstream lines(path);
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    Json event = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (event.is_object() && event.value("step", Json()).is_number())
      visit(std::move(event), lines.tellg());
  }
}

}  // namespace

std::vector<Json> read_events(const fs::path& path) {
  std::vector<Json> events;
  for_each_event(path, [&](Json event, int64_t /*end*/) { events.push_back(std::move(event)); });
  return events;
}

int64_t bytes_through(const fs::path& path, int64_t step) {
  int64_t bytes = 0;
  for_each_event(
      path, [&](const Json& event, int64_t end) { bytes = event["step"] <= step ? end : bytes; });
  return bytes;
}

MetricsFile::MetricsFile(const fs::path& path, int64_t kept_bytes)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND) {
  if (file_.size() > kept_bytes) fs::resize_file(path, kept_bytes);
}

void MetricsFile::add(int64_t step, int64_t epoch, std::string_view split, const Scores& scores) {
  file_.write(event_of(step, epoch, split, scores).dump() + "\n");
}

}  // namespace disttrain
