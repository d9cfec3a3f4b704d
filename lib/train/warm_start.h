#pragma once

#include "checkpoint/checkpoint.h"
#include "train/job.h"

namespace disttrain {

// An earlier run's checkpoint, matched to the job's model. The job's data has kept the earlier ids
// and classes in their places, so each tensor is the earlier one, perhaps grown at its end.
class WarmStart {
 public:
  WarmStart(const Job& job, Checkpoint earlier);

  const std::vector<Remark>& remarks() const { return remarks_; }
  // That the optimizer's state has seen.
  int64_t steps() const { return steps_; }

  // Leaves what is new as it is.
  void read(const Parameter& parameter, const TensorRows& wanted) const;

 private:
  void check_shape(const Graph& graph, int index, int64_t new_outputs) const;
  void read_table(TensorRows known, int64_t width) const;
  void read_dense(TensorRows known, const Shape& shape) const;

  Checkpoint earlier_;
  bool keeps_state_;
  bool was_binary_ = false;  // its one logit is now the second class's, and the first's is 0
  int64_t steps_ = 0;
  std::vector<Remark> remarks_;
};

}  // namespace disttrain
