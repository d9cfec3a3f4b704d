#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/support/gpus.h"
#include "tests/support/process.h"

namespace disttrain::testing {

// Compares runs on several clusters with the run on one worker.
class Comparison {
 public:
  explicit Comparison(const char* config, Words common = {})
      : project_(config),
        common_(std::move(common)),
        first_(project_.first_weights(common_)),
        expected_(train("one", {"strategy=allreduce", "cluster.workers=1"})) {}

  void check(const std::string& strategy, int workers, const std::string& transport,
             const std::string& more = "seed=1") {
    CAPTURE(strategy);
    CAPTURE(workers);
    CAPTURE(transport);
    CAPTURE(more);
    const std::string run = std::to_string(++runs_);
    const Weights found =
        train(run, {"strategy=" + strategy, fmt::format("cluster.workers={}", workers),
                    "cluster.transport=" + transport, more});
    CHECK(distance(found, expected_) < equality_tolerance * distance(first_, expected_));
    Weights zeros = expected_;
    for (auto& [name, values] : zeros) std::ranges::fill(values, 0);
    CHECK(distance(found, expected_, true) <=
          equality_tolerance * distance(zeros, expected_, true));
    const Json summary = project_.summary("one");
    CHECK(project_.summary(run)["samples"] == summary["samples"]);
    for (const auto& [split, scores] : summary["metrics"].items()) {
      for (const auto& [name, value] : scores.items()) {
        CHECK(project_.score(run, split, name) ==
              doctest::Approx(value.get<double>()).epsilon(1e-4));
      }
    }
  }

  void check_main_strategies(std::initializer_list<int> worker_counts = {1, 2, 3}) {
    for (const char* strategy : {"allreduce", "sharded", "ps"}) {
      for (const int workers : worker_counts) {
        for (const char* transport : {"shm", "gloo"}) check(strategy, workers, transport);
      }
    }
  }

  // Resident on one worker and on several, and then by way of the hosts.
  void check_gpus() {
    check("allreduce", 1, "shm", on_gpu());
    check("allreduce", 2, "gloo", on_gpu());
    check("sharded", 3, "shm", on_gpu());
    check("parallax", 2, "shm", on_gpu());
  }

  // A run that is stopped after `step` and resumed ends with the same bits.
  void check_resume(int step, int last_step) {
    const Weights whole = train("whole", {"cluster.workers=2"});
    Words overrides = common_;
    overrides.insert(overrides.end(), {"cluster.workers=2", fmt::format("max_steps={}", step)});
    project_.train("parts", overrides);
    CHECK((project_.resume("parts", {fmt::format("max_steps={}", last_step)}) == whole));
  }

 private:
  Weights train(const std::string& run, Words overrides) const {
    overrides.insert(overrides.end(), common_.begin(), common_.end());
    return project_.train(run, overrides);
  }

  Project project_;
  Words common_;
  Weights first_;
  Weights expected_;
  int runs_ = 0;
};

}  // namespace disttrain::testing
