#pragma once

#include <algorithm>

#include "plan/machine.h"
#include "plan/plan.h"
#include "plan/workload.h"

namespace disttrain {

struct Estimate {
  double compute_seconds = 0;
  double communication_seconds = 0;
  double update_seconds = 0;
  double bytes = 0;  // of messages, a step, over all ranks
  double worker_memory = 0;
  std::vector<double> server_memories{};
  double host_memory = 0;  // of the fullest, if hosts are alike

  double server_memory() const {
    return server_memories.empty() ? 0 : std::ranges::max(server_memories);
  }
  double seconds() const { return compute_seconds + communication_seconds + update_seconds; }
};

// Predicts a synchronous step. Its own cost does not grow with the tables or the workers.
class CostModel {
 public:
  CostModel(const Workload& workload, Machine machine, int threads, bool shared_memory);

  Estimate estimate(const Plan& plan) const;
  bool fits(const Estimate& estimate) const {
    return estimate.host_memory <= machine_.memory_gb * 1e9;
  }

  // Places the parameters that the strategy left open.
  void complete(Plan& plan) const;

 private:
  // One parameter's part in a step.
  struct Charge {
    double between_workers = 0;  // bytes over all workers
    double summed = 0;           // bytes of gradient that an allreduce sums
    double with_servers = 0;     // bytes both ways
    double to_proxy = 0;         // bytes within hosts
    double update_seconds = 0;   // over all of its holders' parts
  };

  Charge charge(const Plan& plan, int index, Placement placement, bool rides) const;
  Charge dense_charge(const Plan& plan, const Parameter& parameter, Placement placement,
                      bool rides) const;
  Charge table_charge(const Plan& plan, int table, Placement placement) const;
  int clients_of(const Plan& plan) const;
  bool reads_in_place() const { return shared_memory_ && machine_.hosts == 1; }
  double wire_seconds(const Plan& plan, double bytes, double summed, double rounds) const;
  double copy_seconds(double floats) const { return floats * 4e-9 / machine_.core_copy_gb; }
  double speed_up(double seconds) const;
  void add_memory(const Plan& plan, Estimate& estimate) const;

  const Workload& workload_;
  Computation computation_;
  Machine machine_;
  int threads_;
  bool shared_memory_;
};

}  // namespace disttrain
