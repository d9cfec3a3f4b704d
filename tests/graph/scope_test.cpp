#include "tests/support/check.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

TEST_CASE("graph: a shape error names the layer and the shapes") {
  Graph graph{{.inputs = {{"x", {3}}}}};
  const Scope model(graph);
  const Value x = model.feed(0);
  check_contains(refusal([&] { model["block"].add(x, model.linear("a", x, {.width = 4})); }),
                 "block.add: the shapes [3] and [4] differ");
  check_contains(refusal([&] { model.conv("c", x, {.channels = 1, .kernel = 1}); }),
                 "c: needs an image");
  check_contains(refusal([&] { model.linear("a", x, {.width = 4}); }), "two layers are named a");
}

TEST_CASE("graph: fusion absorbs a node only if nothing else reads it") {
  Graph graph{{.inputs = {{"x", {3}}}}};
  const Scope model(graph);
  const Value shared = model.linear("a", model.feed(0), {.width = 3});
  model.relu(model.add(model.relu(shared), model.batch_norm("n", shared)));
  const Graph fused = fuse(graph);
  REQUIRE(fused.nodes.size() == 4);
  CHECK_FALSE(std::get<op::Linear>(fused.nodes[1].operation).relu);
  CHECK(std::get<op::BatchNorm>(fused.nodes[3].operation).relu);
  CHECK(fused.nodes[3].operands == std::vector{1, 2});
}

}  // namespace
}  // namespace disttrain::testing
