#include "engine/buckets.h"

#include <utility>

namespace disttrain {

Buckets::Buckets(std::span<const int> parameters, std::span<const ParameterView> views,
                 const Traffic& traffic, StartSum start_sum)
    : start_sum_(std::move(start_sum)), bucket_of_(views.size(), -1) {
  const auto is_full = [&](const Bucket& bucket) {
    if (traffic.bucket_parameters > 0) return bucket.members >= traffic.bucket_parameters;
    return std::cmp_greater_equal(bucket.gradients.size_bytes(), traffic.bucket_bytes);
  };
  for (const int parameter : parameters) {
    const std::span<float> gradients = views[parameter].gradients;
    if (buckets_.empty() || is_full(buckets_.back())) {
      buckets_.push_back({gradients});
    }
    Bucket& bucket = buckets_.back();
    bucket.gradients = {bucket.gradients.data(), gradients.data() + gradients.size()};
    ++bucket.members;
    bucket_of_[parameter] = static_cast<int>(buckets_.size()) - 1;
  }
}

// Buckets start in their own order, not in that of readiness, so that all ranks agree.
void Buckets::on_gradient(int parameter) {
  if (!contains(parameter)) return;
  ++buckets_[bucket_of_[parameter]].ready;
  while (started_.size() < buckets_.size() &&
         buckets_[started_.size()].ready == buckets_[started_.size()].members) {
    start_next();
  }
}

void Buckets::finish() {
  while (started_.size() < buckets_.size()) start_next();
  for (const Completion& complete : started_) complete();
  started_.clear();
  for (Bucket& bucket : buckets_) bucket.ready = 0;
}

}  // namespace disttrain
