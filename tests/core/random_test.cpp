#include "core/random.h"

#include <doctest/doctest.h>

#include <cmath>

namespace disttrain::testing {
namespace {

TEST_CASE("random: draws have the moments of their distributions") {
  constexpr int count = 200'000;
  const Random random = Random(3)["test"];
  double uniform = 0;
  double normal = 0;
  double square = 0;
  double cross = 0;
  for (int i = 0; i < count; ++i) {
    uniform += random[i].uniform();
    normal += random[i].normal();
    square += std::pow(random[i].normal(), 2);
    cross += random[i].normal() * random[i + 1].normal();
  }
  CHECK(std::abs(uniform / count - 0.5) < 0.003);
  CHECK(std::abs(normal / count) < 0.01);
  CHECK(std::abs(square / count - 1) < 0.01);
  CHECK(std::abs(cross / count) < 0.01);
  CHECK(random[1][2].bits() != random[2][1].bits());
  CHECK(Random(4)["test"].bits() != random.bits());
}

}  // namespace
}  // namespace disttrain::testing
