#include "launch/orders.h"

#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "train/progress.h"
#include "train/warm_start.h"
#include "train/weights_file.h"

namespace disttrain {

Json common_orders(const Job& job, const fs::path& checkpoint, const Endpoint& rendezvous) {
  const Plan& plan = job.plan;
  Json orders{{"config", write_options(job.settings)},
              {"workers", plan.workers},
              {"hosts", Json::array({plan.hosts.of_workers, plan.hosts.for_servers,
                                     plan.hosts.has_server_tasks})},
              {"resident", plan.is_resident},
              {"restarts", job.restarts},
              {"trial_warmup", job.trial_warmup},
              {"rendezvous", rendezvous.text()},
              {"checkpoint", checkpoint.string()},
              {"warm_start", job.warm_start ? job.warm_start->checkpoint.folder().string() : ""},
              {"progress", Progress().to_json()},
              {"metrics_bytes", 0}};
  for (const Placement& each : plan.placements)
    orders["placements"].push_back({each.kind, each.first_holder, each.parts});
  if (!checkpoint.empty()) {
    const Checkpoint resumed(checkpoint);
    for (const char* key : {"progress", "metrics_bytes"}) orders[key] = resumed.state().at(key);
    const Json::json_pointer monitor("/config/checkpoint/monitor");
    if (resumed.state().value(monitor, Json()) !=
        orders[monitor]) {  // its best is of another metric
      Progress progress = Progress::of(resumed);
      progress.patience = {};
      orders["progress"] = progress.to_json();
    }
  } else if (job.warm_start) {
    orders["progress"] =
        Progress{.earlier_steps = WarmStart(job, job.warm_start->checkpoint).steps()}.to_json();
  }
  return orders;
}

std::string node_orders(Json orders, const Job& job, const std::string& address) {
  orders["config"]["dataset"] = write_options(job.settings)["dataset"];  // with this node's paths
  orders.update({{"data", job.data.arrays->lasting_path().string()},
                 {"data_xxh3", job.data.checksum},
                 {"data_hints", job.data.hints},
                 {"address", address}});
  return orders.dump();
}

Job job_from(const Json& orders, Catalogues catalogues) {
  Job job(Settings::read(Document(orders.at("config"), "config.json"), catalogues),
          {std::make_shared<Arrays>(orders.at("data").get<std::string>()), orders.at("data_xxh3")});
  job.data.hints = orders.at("data_hints");
  const Json& hosts = orders.at("hosts");
  job.hosts = {hosts.at(0), hosts.at(1), hosts.at(2)};
  job.place(orders.at("workers"), static_cast<int>(job.settings.cluster.threads.value_or(1)));
  job.plan.placements.clear();
  for (const Json& each : orders.at("placements"))
    job.plan.placements.push_back({each[0], each[1], each[2]});
  job.plan.is_resident = orders.at("resident");
  job.restarts = orders.at("restarts");
  job.trial_warmup = orders.at("trial_warmup");
  return job;
}

// Only ranks on the chief's host open its files.
Origin origin_of(const Job& job, const Json& orders, int rank) {
  const std::string checkpoint = orders.at("checkpoint");
  const std::string earlier = orders.at("warm_start");
  Origin origin{
      .rule = job.settings.optimizer->rule(),
      .seed = Random(job.settings.seed),
      .has_files = !checkpoint.empty() || !earlier.empty() || !job.settings.model->weights.empty(),
      .steps_done = orders.at("progress").at("step")};
  if (!origin.has_files || job.plan.host_of(rank) != job.plan.host_of(0)) return origin;
  if (!checkpoint.empty()) {
    origin.files = rows_of(Checkpoint(checkpoint));
  } else if (!earlier.empty()) {
    origin.files =
        first_rows(job.graph.parameters, origin.seed,
                   std::bind_front(&WarmStart::read, WarmStart(job, Checkpoint(earlier))));
  } else {
    origin.files =
        first_rows(job.graph.parameters, origin.seed,
                   [file = std::make_shared<WeightsFile>(job)](
                       const Parameter&, const TensorRows& wanted) { file->read(wanted); });
  }
  return origin;
}

}  // namespace disttrain
