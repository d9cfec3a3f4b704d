#pragma once

#include <map>
#include <span>

#include "report/scores.h"

namespace disttrain {

// Event files, with a folder for each part of the data so that their curves share a chart. A build
// without Protocol Buffers writes none.
class TensorBoard {
 public:
  // What earlier attempts wrote from `first_step` on is about to happen again, and is removed.
  TensorBoard(fs::path folder, int64_t first_step);

  void add_scalars(std::string_view part, int64_t step, const Scores& scalars);
  void add_histogram(std::string_view part, int64_t step, const std::string& tag,
                     std::span<const float> values);

 private:
  void add_summary(std::string_view part, int64_t step, const std::string& summary);

  fs::path folder_;
  int64_t first_step_;
  std::map<std::string, File, std::less<>> files_;
};

}  // namespace disttrain
