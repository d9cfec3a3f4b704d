#include "checkpoint/checkpoint.h"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "plan/plan.h"
#include "tests/support/files.h"

namespace disttrain::testing {
namespace {

// A piece whose every element holds its own index in the whole, with a gap after each row.
std::vector<float> numbered(Rows rows, int64_t width) {
  std::vector<float> values;
  for (int64_t i = 0; i < rows.count; ++i) {
    for (int64_t j = 0; j < width; ++j) values.push_back(static_cast<float>(rows[i] * width + j));
    values.push_back(0);
  }
  return values;
}

void check_resharding(const Parameter& parameter, int saved_parts, int read_parts) {
  const TempFolder folder;
  const int64_t width = parameter.row_width();
  const auto piece = [&](Rows rows, std::vector<float>& values) {
    return TensorRows{"w", parameter.shape, width, rows, {values.data(), width + 1}};
  };
  std::vector<std::string> files;
  for (int part = 0; part < saved_parts; ++part) {
    const Rows rows = Piece{0, part, saved_parts}.rows(parameter);
    std::vector<float> values = numbered(rows, width);
    files.push_back(write_shard(folder / std::to_string(part), {piece(rows, values)}));
  }
  write_manifest(folder.path(), files, {});
  const Checkpoint checkpoint(folder.path());
  for (int part = 0; part < read_parts; ++part) {
    const Rows rows = Piece{0, part, read_parts}.rows(parameter);
    std::vector<float> values(rows.count * (width + 1));
    checkpoint.read(piece(rows, values));
    CHECK((values == numbered(rows, width)));
  }
}

TEST_CASE("checkpoint: any division of a parameter reads back under any other") {
  for (const Parameter::Kind kind : {Parameter::Kind::dense, Parameter::Kind::table}) {
    for (const int saved : {1, 2, 3, 4, 6}) {
      for (const int read : {1, 2, 3, 4, 6}) {
        check_resharding({"w", {29, 3}, kind}, saved, read);
        check_resharding({"w", {2, 1}, kind}, saved, read);
      }
    }
    check_resharding({"w", {200'003, 5}, kind}, 2, 3);  // several chunks
  }
}

TEST_CASE("checkpoint: a value that is not finite is never written") {
  const TempFolder folder;
  float value = INFINITY;
  CHECK_THROWS_WITH(write_shard(folder / "s", {{"w", {1}, 1, {0, 1, 1}, {&value, 1}}}),
                    doctest::Contains("diverged"));
}

}  // namespace
}  // namespace disttrain::testing
