#pragma once

#include <memory>
#include <vector>

#include "config/options.h"
#include "data/arrays.h"
#include "data/dataset.h"
#include "data/raw_input.h"

namespace disttrain {

// How a model wants its data where the config does not say.
struct DataRecipe {
  int64_t imagenet_size = 0;      // above 0 for ImageNet's preprocessing, at this size
  bool spans_unit_range = false;  // with that: pixels run from -1 to 1
  bool pads_and_flips = false;    // as is usual for small photographs
  bool samples_neighbours = false;
  int64_t hops = 0;  // the model's rounds of aggregation
};

// A format of data, with the user's options for it.
class Reader : public Configurable {
 public:
  // Changes the defaults of options.
  virtual void prefer(const DataRecipe& /*recipe*/) {}

  // The files that `parse` reads. If one changes, the cache is built again.
  virtual std::vector<fs::path> sources() const = 0;

  // For a warm start, `earlier` is the preprocessing to keep and extend.
  virtual void parse(ArrayWriter& arrays, const Arrays* earlier) const = 0;

  // The arrays must outlive the dataset.
  virtual std::unique_ptr<Dataset> open(const Arrays& arrays) const = 0;

  virtual std::unique_ptr<RawInput> open_raw(const RawRequest& request) const = 0;

  // The options that `parse` does not read, and that can so change without a new parse.
  virtual Words options_of_open() const { return {}; }
};

}  // namespace disttrain
