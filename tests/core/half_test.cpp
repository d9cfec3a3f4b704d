#include "core/half.h"

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>
#include <doctest/doctest.h>

#include <cmath>
#include <vector>

#include "core/random.h"

namespace disttrain::testing {
namespace {

TEST_CASE("half: rounding agrees with LibTorch's and the residual keeps the rest") {
  std::vector<float> values{0, 65504, -6.1e-5F, 3e-8F};
  for (int i = 0; i < 5000; ++i) values.push_back(std::ldexp(Random(1)[i].normal(), i % 42 - 30));
  for (const HalfFormat format : {HalfFormat::fp16, HalfFormat::bf16}) {
    std::vector<float> residual(values.size());
    std::vector<uint16_t> halves(values.size());
    round_with_feedback(format, values.data(), residual, halves.data());
    std::vector<uint16_t> expected;
    for (const float value : values)
      expected.push_back(format == HalfFormat::fp16 ? c10::Half(value).x : c10::BFloat16(value).x);
    CHECK((halves == expected));
    widen(format, halves.data(), residual, true);
    CHECK((residual == values));
  }
}

TEST_CASE("half: what fp16 cannot hold is sent later and not as infinity") {
  const float large = 100'000;
  float residual = 0;
  float sent = 0;
  uint16_t half = 0;
  round_with_feedback(HalfFormat::fp16, &large, std::span(&residual, 1), &half);
  widen(HalfFormat::fp16, &half, std::span(&sent, 1), false);
  CHECK(sent == 65504);
  CHECK(residual == 100'000 - 65504);
}

}  // namespace
}  // namespace disttrain::testing
