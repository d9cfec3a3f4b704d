#pragma once

#include <span>
#include <vector>

#include "comm/group.h"
#include "ops/executor.h"
#include "plan/plan.h"

namespace disttrain {

// Sums replicated dense gradients in buckets, each started while backward still runs.
class Buckets {
 public:
  using StartSum = std::function<Completion(std::span<float>)>;

  // The gradients of `parameters` follow one another in memory, in that order.
  Buckets(std::span<const int> parameters, std::span<const ParameterView> views,
          const Traffic& traffic, StartSum start_sum);

  bool contains(int parameter) const { return bucket_of_[parameter] >= 0; }
  void on_gradient(int parameter);

  // Waits for every bucket, and gets ready for the next step.
  void finish();

 private:
  struct Bucket {
    std::span<float> gradients;
    int members = 0;
    int ready = 0;
  };

  void start_next() { started_.push_back(start_sum_(buckets_[started_.size()].gradients)); }

  StartSum start_sum_;
  std::vector<int> bucket_of_;
  std::vector<Bucket> buckets_;
  std::vector<Completion> started_;
};

}  // namespace disttrain
