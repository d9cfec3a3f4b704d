#include "tests/support/nodes.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

namespace disttrain::testing {

Process& Nodes::start(const Words& arguments, int host, const Named<std::string>& variables) {
  if (!fs::exists(elsewhere_ / "config.json"))
    elsewhere_.write("config.json", read_file(project_ / "config.json"));
  const std::string name = fmt::format("host-{}", host);
  return processes_.emplace_back(arguments, host == 0 ? project_.path() : elsewhere_.path(), [&] {
    ::setenv("DISTTRAIN_HOST", name.c_str(), 1);
    for (const auto& [variable, value] : variables) ::setenv(variable.c_str(), value.c_str(), 1);
  });
}

Words Nodes::by_hand(Words arguments, int node, int count) const {
  arguments.insert(arguments.end(), {"--nodes", std::to_string(count), "--node-rank",
                                     std::to_string(node), "--coordinator", coordinator()});
  return arguments;
}

void Nodes::start_all(const Words& arguments, int count) {
  for (int node = 0; node < count; ++node) start(by_hand(arguments, node, count), node);
}

std::vector<Outcome> Nodes::wait() {
  std::vector<Outcome> outcomes;
  for (Process& process : processes_) outcomes.push_back(process.wait());
  processes_.clear();
  return outcomes;
}

void Nodes::finish() {
  for (const Outcome& outcome : wait()) REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(std::distance(fs::directory_iterator(elsewhere_.path()), {}) == 1);
}

}  // namespace disttrain::testing
