#pragma once

#include "checkpoint/shard.h"
#include "core/safetensors.h"
#include "train/job.h"

namespace disttrain {

// The file that `model.weights` names, matched to the job's model. Any mismatch but the head's is
// an error.
class WeightsFile {
 public:
  explicit WeightsFile(const Job& job);

  const std::vector<Remark>& remarks() const { return remarks_; }

  // Leaves a head that does not match as it is.
  void read(const TensorRows& wanted) const;

 private:
  void match_names(const Job& job);
  void match_ids(const Job& job);
  void renew_head(const Graph& graph, std::string_view reason);

  SafetensorsFile file_;
  std::map<std::string, std::string> names_;  // ours, and the file's
  std::vector<Remark> remarks_;
};

}  // namespace disttrain
