#pragma once

#include <cstdint>
#include <string_view>

#include "core/file.h"
#include "report/scores.h"

namespace disttrain {

// The events of such a file, without a last line that a crash cut short. None if there is no file.
std::vector<Json> read_events(const fs::path& path);

// The length of its lines up to this step.
int64_t bytes_through(const fs::path& path, int64_t step);

// metrics.jsonl or progress.jsonl: a line an event.
class MetricsFile {
 public:
  // Keeps the first `kept_bytes`: what came after a checkpoint is about to happen again.
  MetricsFile(const fs::path& path, int64_t kept_bytes);

  void add(int64_t step, int64_t epoch, std::string_view split, const Scores& scores);

  int64_t size() const { return file_.size(); }
  void sync() const { file_.sync(); }

 private:
  File file_;
};

}  // namespace disttrain
