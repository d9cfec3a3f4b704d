#include <cstdlib>

#include "tests/support/check.h"
#include "tests/support/process.h"

namespace disttrain::testing {
namespace {

TEST_CASE("bench: it ranks strategies and keeps a failure as a row and leaves no run") {
  const Project project(small_ncf);
  const TempFolder scratch;
  // No machine has a core for each of these servers, so the config's own strategy fails.
  const Outcome outcome =
      Process({"bench", "config.json", "--strategies", "AllReduce,ps,sharded", "--workers", "1,2",
               "--steps", "30", "--repeats", "2", "--json", "results.json", "--set", "output=run",
               "--set", R"(strategy={"type": "ps", "servers": 4096, "dedicated": true})"},
              project.path(), [&] { ::setenv("TMPDIR", scratch.path().c_str(), 1); })
          .wait();
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  check_contains(outcome.out, "failed: strategy.dedicated");
  const Json results = read_json(project / "results.json")["results"];
  REQUIRE(results.size() == 6);
  for (int index = 0; index < 4; ++index) {
    const Json& result = results[index];
    CHECK(result["samples_per_second"] >= results[index + 1].value("samples_per_second", 0.0));
    CHECK(result["slowest"] <= result["fastest"]);
    CHECK(result["loss"].get<double>() ==
          doctest::Approx(results[0]["loss"].get<double>()).epsilon(1e-4));
    CHECK((result["bytes_per_step"] > 0) == (result["workers"] == 2));
    CHECK(result["compute_seconds"] > 0);
    CHECK(result["peak_memory"] > 1e7);
    if (result["strategy"] == "allreduce" && result["workers"] == 1) CHECK(result["speedup"] == 1);
  }
  CHECK(results[5]["strategy"] == "ps");
  CHECK(fs::is_empty(scratch.path()));
  CHECK(std::distance(fs::directory_iterator(project.path()), {}) == 2);
  CHECK(project.call({"bench", "config.json", "--strategies", "alreduce"}).status == 2);
}

}  // namespace
}  // namespace disttrain::testing
