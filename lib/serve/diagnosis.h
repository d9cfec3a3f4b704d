#pragma once

#include <map>

#include "config/options.h"
#include "graph/signature.h"

namespace disttrain {

// What one number hides of a classifier: which classes it confuses, and for two classes its
// precision against its recall, and whether its probabilities come true.
class Diagnosis {
 public:
  explicit Diagnosis(const Signature& signature)
      : task_(signature.task), width_(signature.outputs) {}

  void add(std::span<const float> outputs, std::span<const float> labels);

  // `pr_auc`, `calibration_ratio` and `calibration_error`, where they apply.
  Json scores();
  // `calibration` and `confusion`, likewise.
  Json tables(const Words& classes);

 private:
  struct Bin {
    int64_t rows = 0;
    double predicted = 0;  // sums
    double observed = 0;
  };

  void sort();
  std::vector<Bin> bins();
  double average_precision();

  Task task_;
  int64_t width_;
  std::vector<std::pair<float, float>> ranked_;  // for two classes, each row's logit and label
  std::map<std::pair<int64_t, int64_t>, int64_t> confused_;  // by true and predicted class
};

// For people, from what `tables` made.
std::string describe_diagnosis(const Json& tables);

}  // namespace disttrain
