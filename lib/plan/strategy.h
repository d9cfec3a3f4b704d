#pragma once

#include <optional>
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
    cheapest,  // left to the cost model
  };

  Strategy(Rule dense, Rule tables) : dense_(dense), tables_(tables) {}

  void declare(Options& options) override;
  void check() const override;

  bool is_automatic() const { return tables_ == Rule::cheapest; }
  bool may_use_servers() const;

  // A pure function of its arguments and the options. By default each host gets a server.
  Plan plan(std::span<const Parameter> parameters, int workers, const Hosts& hosts = {}) const;

 private:
  std::vector<Rule> rules() const;

  Rule dense_;
  Rule tables_;
  WordMap overrides_;
  std::optional<int64_t> servers_;
  bool dedicated_ = false;
  std::optional<bool> local_proxy_;
  std::optional<int64_t> bucket_bytes_;
  std::optional<int64_t> chunk_size_;
  Traffic traffic_;
};

const Catalogue<Strategy>& strategies();

}  // namespace disttrain
