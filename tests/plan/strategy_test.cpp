#include <doctest/doctest.h>

#include <algorithm>

#include "core/random.h"
#include "tests/support/check.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

Plan plan_for(const std::string& strategy, const std::vector<Parameter>& parameters, int workers) {
  const Document document =
      make_document(R"({"model": "mlp", "dataset": "synthetic"})", {"strategy=" + strategy});
  return Settings::read(document, catalogues()).strategy->plan(parameters, workers);
}

TEST_CASE("plan: every strategy places each row exactly once") {
  for (int round = 0; round < 30; ++round) {
    const Random random = Random(round)["plan"];
    const int workers = 1 + static_cast<int>(random[0].below(6));
    std::vector<Parameter> parameters;
    for (int i = 0; i < 7; ++i) {
      parameters.push_back({std::to_string(i),
                            {1 + random[1][i].below(12), 1 + random[2][i].below(3)},
                            static_cast<Parameter::Kind>(random[3][i].below(3))});
    }
    for (const std::string type :
         {"allreduce", "sharded", "ps", "ps_load_balancing", "partitioned_ps", "parallax"}) {
      const bool served = type != "allreduce" && type != "sharded";
      const Plan plan = plan_for(
          served ? fmt::format(R"({{"type": "{}", "servers": {}}})", type, 1 + round % 4) : type,
          parameters, workers);
      std::vector<Piece> pieces = plan.worker_pieces(0);
      for (int w = 1; w < workers; ++w)
        std::ranges::copy(plan.sharded_pieces(w), back_inserter(pieces));
      for (int s = 0; s < plan.servers; ++s)
        std::ranges::copy(plan.server_pieces(s), back_inserter(pieces));
      std::vector<std::vector<int>> held;
      for (const Parameter& parameter : parameters) held.emplace_back(parameter.row_count());
      for (const Piece piece : pieces) {
        const Rows rows = piece.rows(parameters[piece.parameter]);
        for (int64_t i = 0; i < rows.count; ++i) ++held[piece.parameter].at(rows[i]);
      }
      for (const std::vector<int>& counts : held)
        CHECK(std::ranges::count(counts, 1) == counts.size());
    }
  }
}

TEST_CASE("plan: a combination that makes no sense is refused by name") {
  const auto fault = [](const std::string& strategy, const std::string& model = R"("mlp")",
                        const std::string& more = "") {
    return refusal([&] {
      make_job(fmt::format(R"({{"model": {}, "strategy": {{{}}}{}, "dataset":
        {{"type": "synthetic", "kind": "graph", "samples": 9, "test_samples": 1, "edges": 9}}}})",
                           model, strategy, more));
    });
  };
  check_contains(fault(R"("type": "allreduce", "servers": 2)"),
                 "strategy.servers: this strategy has no servers");
  check_contains(fault(R"("type": "parallax", "staleness": 2)"),
                 "strategy.staleness: this needs every");
  check_contains(fault(R"("type": "ps", "staleness": 2, "asynchronous": true)"), "choose one");
  check_contains(fault(R"("type": "ps", "asynchronous": true, "local_proxy": true)"),
                 "strategy.local_proxy");
  check_contains(fault(R"("type": "ps", "compression": "fp16", "local_proxy": true)"),
                 "strategy.local_proxy");
  check_contains(fault(R"("type": "sharded", "compression": "powersgd")"), "strategy.compression");
  check_contains(fault(R"("type": "ps", "chunk_size": 2)"), "strategy.chunk_size");
  check_contains(fault(R"("overrides": {"haed.weight": "ps"})"), "Did you mean \"head.weight\"?");
  check_contains(fault(R"("overrides": {"*": "parallax"})"), "Choices: allreduce, sharded");
  check_contains(fault(R"("type": "ps", "staleness": 1)", R"("gcn")"), "whole graph");
  check_contains(fault(R"("type": "ps", "staleness": 1)", R"({"type": "mlp", "batch_norm": true})"),
                 "local_batch_norm");
  check_contains(fault("", R"("gcn")", R"(, "accumulation_steps": 2)"), "accumulation_steps");
  check_contains(fault("", R"("gcn")", R"(, "checkpoint": {"best": true})"),
                 "needs a validation part");
  check_contains(fault("", R"("gcn")", R"(, "checkpoint": {"monitor": "rmse"})"),
                 "this data has no rmse");
}

TEST_CASE("plan: strategies put parameters where their names say") {
  using enum Placement::Kind;
  const std::vector<Parameter> parameters{
      {"a", {5}}, {"table", {9, 1}, Parameter::Kind::table}, {"b", {3}}, {"c", {2}}};
  const auto placements = [&](const std::string& strategy) {
    return plan_for(strategy, parameters, 3).placements;
  };
  const Placement second{served, 1};
  const Placement split{served, 0, 2};
  CHECK(placements("allreduce") == std::vector<Placement>(4));
  CHECK(placements("sharded") == std::vector<Placement>(4, {sharded, 0, 3}));
  CHECK(placements(R"({"type": "ps", "servers": 2})") == std::vector<Placement>(4, {served}));
  CHECK(placements(R"({"type": "partitioned_ps", "servers": 2})") == std::vector(4, split));
  CHECK(placements(R"({"type": "parallax", "servers": 2})") ==
        std::vector<Placement>{{}, split, {}, {}});
  CHECK(placements(R"({"type": "ps_load_balancing", "servers": 2})") ==
        std::vector<Placement>{second, {served}, second, second});
}

}  // namespace
}  // namespace disttrain::testing
