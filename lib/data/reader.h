#pragma once

#include <memory>
#include <vector>

#include "config/options.h"
#include "data/arrays.h"
#include "data/dataset.h"

namespace disttrain {

// A format of data, with the user's options for it.
class Reader : public Configurable {
 public:
  // The files that `parse` reads. If one changes, the cache is built again.
  virtual std::vector<fs::path> sources() const = 0;

  virtual void parse(ArrayWriter& arrays) const = 0;

  // The arrays must outlive the dataset.
  virtual std::unique_ptr<Dataset> open(const Arrays& arrays) const = 0;
};

}  // namespace disttrain
