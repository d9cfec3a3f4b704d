#include "serve/diagnosis.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/support/check.h"

namespace disttrain::testing {
namespace {

TEST_CASE("diagnosis: average precision and calibration with a tie") {
  Diagnosis diagnosis({.inputs = {}, .task = Task::binary});
  const float logit = std::log(3.F);  // of 3/4
  diagnosis.add(std::vector<float>{logit, 0, 0, -logit, 9}, std::vector<float>{1, 1, 0, 1, NAN});
  const Json scores = diagnosis.scores();
  CHECK(scores["pr_auc"].get<double>() == doctest::Approx((1 + 2.0 / 3 + 3.0 / 4) / 3));
  CHECK(scores["calibration_ratio"].get<double>() == doctest::Approx(2.0 / 3));
  CHECK(scores["calibration_error"].get<double>() == doctest::Approx((0.75 + 0 + 0.25) / 4));
  CHECK(diagnosis.tables({"no", "yes"})["calibration"].size() == 3);
}

TEST_CASE("diagnosis: a confusion's rows are the true classes") {
  Diagnosis diagnosis({.inputs = {}, .task = Task::multiclass, .outputs = 3});
  diagnosis.add(std::vector<float>{0, 0, 1, 0, 0, 1, 0, 1, 0}, std::vector<float>{0, 0, 1});
  const std::string text = describe_diagnosis(diagnosis.tables({"a", "b", "c"}));
  check_contains(text,
                 "predicted  a  b  c\na                 0  0  2\nb                 0  1  0\n");
}

}  // namespace
}  // namespace disttrain::testing
