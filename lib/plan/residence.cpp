#include "plan/residence.h"

namespace disttrain {
namespace {

// Of weights, dense gradients and optimizer state, on one GPU.
double resident_bytes(const Workload& workload, const Plan& plan) {
  int64_t floats = 0;
  for (const Piece piece : plan.worker_pieces(0)) {
    const Parameter& parameter = workload.graph.parameters[piece.parameter];
    const int64_t held = divide_up(parameter.row_count(), piece.parts) * parameter.row_width();
    floats += parameter.is_table() ? held : 2 * parameter.size();
    if (parameter.is_trained()) floats += held * workload.state_count;
  }
  return static_cast<double>(floats * sizeof(float));
}

}  // namespace

void settle_on_gpus(const Workload& workload, double room, Plan& plan) {
  if (plan.servers > 0 || plan.traffic.compression != Compression::none) return;
  for (const auto& [tables, dense] : {std::pair{false, false}, {true, false}, {true, true}}) {
    Plan tried = plan;
    for (size_t index = 0; index < plan.placements.size(); ++index) {
      if (!plan.reasons[index].empty()) continue;
      const bool shards = workload.graph.parameters[index].is_table() ? tables : dense;
      tried.placements[index] =
          shards ? Placement{Placement::Kind::sharded, 0, plan.workers} : Placement{};
      tried.reasons[index] = shards ? "a GPU's memory is short" : "it fits on each GPU";
    }
    tried.is_resident = resident_bytes(workload, tried) <= room;
    if (!tried.is_resident) continue;
    plan = std::move(tried);
    return;
  }
}

}  // namespace disttrain
