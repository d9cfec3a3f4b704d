#include "launch/duty.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

namespace disttrain {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, begin, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Duty, workers, servers, evaluator, share, shares)

Duty Duty::from(const Json& fields) { return nlohmann::json(fields); }

Json Duty::to_json() const { return nlohmann::json(*this); }

std::string Duty::describe() const {
  std::vector<std::string> parts;
  if (workers.size() == 1) parts.push_back(fmt::format("worker {}", workers.begin));
  if (workers.size() > 1)
    parts.push_back(fmt::format("workers {} to {}", workers.begin, workers.end - 1));
  for (const int server : servers) parts.push_back(fmt::format("server {}", server));
  if (!evaluator.empty() && evaluator != "librarian") parts.emplace_back("the evaluator");
  return parts.empty() ? "no rank" : fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<RankSpec> Duty::specs(Cores cores, bool dedicated_servers,
                                  std::optional<int64_t> threads) const {
  if (shares <= std::ssize(cores.physical)) {
    const auto own =
        Range{0, std::ssize(cores.physical)}.part(share, shares).of(std::span(cores.physical));
    cores.physical = {own.begin(), own.end()};
  }
  const bool sets_aside = dedicated_servers && cores.physical.size() > servers.size();
  Cores shared = cores;
  if (sets_aside) shared.physical.resize(cores.physical.size() - servers.size());
  const int64_t budget = cores.budget / shares - (sets_aside ? std::ssize(servers) : 0);
  const auto count = static_cast<int>(
      threads.value_or(std::max<int64_t>(1, budget / std::max<int64_t>(1, workers.size()))));

  std::vector<RankSpec> all;
  for (int place = 0; place < workers.size(); ++place) {
    all.push_back({"worker", static_cast<int>(workers.begin) + place,
                   shared.for_worker(place, static_cast<int>(workers.size())), count});
  }
  // A server works while the workers wait for it, so by default it may use any of their cores.
  for (size_t place = 0; place < servers.size(); ++place) {
    all.push_back({"server", servers[place],
                   sets_aside ? cores.physical[shared.physical.size() + place] : cores.all(), 1});
  }
  if (!evaluator.empty()) all.push_back({evaluator, 0, cores.all(), count});
  return all;
}

}  // namespace disttrain
