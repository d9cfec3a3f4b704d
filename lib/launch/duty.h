#pragma once

#include "core/json.h"
#include "core/range.h"
#include "launch/supervisor.h"

namespace disttrain {

// The ranks that one node runs.
struct Duty {
  Range workers{};
  std::vector<int> servers{};
  std::string evaluator{};  // the role of its rank for that, if it has one
  int share = 0;            // of the nodes that have the same cores
  int shares = 1;

  static Duty from(const Json& fields);
  Json to_json() const;

  std::string describe() const;

  // Each rank with its cores. Without `threads`, a worker uses all of its own.
  std::vector<RankSpec> specs(Cores cores, bool dedicated_servers,
                              std::optional<int64_t> threads) const;
};

}  // namespace disttrain
