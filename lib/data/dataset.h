#pragma once

#include <cstdint>

#include "data/arrays.h"
#include "data/sampler.h"
#include "graph/signature.h"

namespace disttrain {

class Dataset {
 public:
  virtual ~Dataset() = default;

  virtual Signature signature() const = 0;

  // Samples in an epoch; 0 for a split that is absent.
  virtual int64_t size(Split split) const = 0;

  // A pure function of the request. `batch` is reused from an earlier call, to keep its memory.
  virtual void fill(const BatchRequest& request, Batch& batch) const = 0;

  // Adds what predictions need to know of the data, beyond its preprocessing.
  virtual void remember(ArrayWriter& /*arrays*/) const {}
};

}  // namespace disttrain
