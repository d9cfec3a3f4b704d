#pragma once

#include <list>

#include "comm/address.h"
#include "tests/support/process.h"

namespace disttrain::testing {

// Processes of one job, on loopback. Those with different host names share no memory, and each host
// but the first works in a folder that has nothing but the config.
class Nodes {
 public:
  explicit Nodes(const Project& project)
      : project_(project), port_(local_end(listen_on({loopback})).port) {}

  std::string coordinator() const { return Endpoint{loopback, port_}.text(); }

  Process& start(const Words& arguments, int host, const Named<std::string>& variables = {});
  // By hand, a node on each host.
  void start_all(const Words& arguments, int count);
  Words by_hand(Words arguments, int node, int count) const;

  Process& operator[](int index) { return *std::next(processes_.begin(), index); }
  std::vector<Outcome> wait();
  // Requires that all succeed, and that the other hosts wrote nothing.
  void finish();

 private:
  const Project& project_;
  int port_;
  TempFolder elsewhere_;
  std::list<Process> processes_;
};

}  // namespace disttrain::testing
