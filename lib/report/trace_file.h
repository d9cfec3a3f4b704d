#pragma once

#include <string>

#include "core/file.h"
#include "core/timeline.h"

namespace disttrain {

struct RankTimeline {
  std::string name;
  std::span<const Timeline::Event> events;
};

// In Chrome's trace event format, with a process for each rank.
void write_trace(const fs::path& path, const std::vector<RankTimeline>& ranks);

}  // namespace disttrain
