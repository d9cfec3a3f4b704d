#include "report/metrics_file.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>

namespace disttrain {

MetricsFile::MetricsFile(const fs::path& path, int64_t kept_bytes)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND) {
  if (file_.size() > kept_bytes) fs::resize_file(path, kept_bytes);
}

void MetricsFile::add(int64_t step, int64_t epoch, std::string_view split, const Scores& scores) {
  file_.write(event_of(step, epoch, split, scores).dump() + "\n");
}

}  // namespace disttrain
