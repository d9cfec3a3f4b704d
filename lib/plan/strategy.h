#pragma once

#include <span>

#include "config/options.h"
#include "plan/plan.h"

namespace disttrain {

// A strategy is a way to make a plan, and nothing more.
class Strategy : public Configurable {
 public:
  // Where a strategy puts one class of parameters.
  enum class Rule {
    replicate,
    shard,
    first_server,
    lightest_server,  // whole parameters, largest first
    all_servers,
  };

  Strategy(Rule dense, Rule tables) : dense_(dense), tables_(tables) {}

  void declare(Options& options) override;

  // A pure function of its arguments and the options.
  Plan plan(std::span<const Parameter> parameters, int workers) const;

 private:
  Rule dense_;
  Rule tables_;
  int64_t servers_ = 1;
  int64_t bucket_bytes_ = 4'000'000;
};

const Catalogue<Strategy>& strategies();

}  // namespace disttrain
