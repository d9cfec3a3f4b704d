#include "launch/seat.h"

#include <charconv>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/checksum.h"
#include "core/error.h"
#include "core/json.h"
#include "core/log.h"
#include "core/text.h"

namespace disttrain {
namespace {

constexpr int usual_port = 29'500;
constexpr int most_nodes = 8'192;

class Variables {
 public:
  explicit Variables(const Environment& environment) : environment_(environment) {}

  std::string operator[](const char* name) const {
    const char* value = environment_(name);
    return value == nullptr ? "" : value;
  }
  bool has(const char* name) const { return !(*this)[name].empty(); }

  int number(const char* name) const {
    const std::string text = (*this)[name];
    int value = -1;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
    if (*end != '\0' || value < 0)
      throw InputError("{}: expected a whole number, but got {}", name, excerpt(text));
    return value;
  }

  // One task a worker.
  Seat task(const char* launcher, const char* rank, const char* size) const {
    return {.launcher = launcher,
            .node = number(rank),
            .nodes = number(size),
            .role = Seat::Role::worker};
  }

 private:
  const Environment& environment_;
};

// Below the ports that Linux hands out by itself, and apart from those of other jobs on the host.
int port_for(const std::string& job) {
  return 20'000 + static_cast<int>(Checksum::hash(job) % 10'000);
}

// The nodes are the chief, the workers, the servers and the evaluator, in that order.
Seat from_tf_config(const std::string& text) try {
  const Json config = parse_json(text, "TF_CONFIG");
  if (config.contains("sparseCluster"))
    throw InputError("TF_CONFIG does not list the whole cluster: turn enableDynamicWorker off");
  const Json cluster = config.value("cluster", Json::object());
  if (cluster.empty()) return {};
  const std::string type = config.at("task").at("type");
  const int index = config["task"].value("index", 0);
  Seat seat{.launcher = "TF_CONFIG",
            .node = -1,
            .nodes = 0,
            .job = Checksum::of_text(nlohmann::json(cluster).dump()),
            .may_have_evaluator = !cluster.contains("evaluator")};
  for (const std::string kind : {"chief", "master", "worker", "ps", "evaluator"}) {
    const std::vector<std::string> tasks = cluster.value(kind, Json::array());
    const Seat::Role role = kind == "ps"          ? Seat::Role::server
                            : kind == "evaluator" ? Seat::Role::evaluator
                                                  : Seat::Role::worker;
    if (seat.nodes == 0 && role != Seat::Role::worker)
      throw InputError("TF_CONFIG: the cluster has no chief and no worker");
    if (seat.nodes == 0 && !tasks.empty()) seat.coordinator = Endpoint::parse(tasks[0]);
    if (kind == type && index >= 0 &&
        index < std::max<int64_t>(std::ssize(tasks), role == Seat::Role::evaluator ? 1 : 0)) {
      seat.node = seat.nodes + index;
      seat.role = role;
    }
    seat.nodes += static_cast<int>(tasks.size());
  }
  if (seat.node < 0)
    throw InputError("TF_CONFIG: the cluster has no task {} {}", excerpt(type), index);
  return seat;
} catch (const Json::exception& error) {
  throw InputError("TF_CONFIG is malformed: {}", error.what());
}

// Other launchers set the same variables, and serve no store.
Seat from_torchrun(const Variables& variables) {
  Seat seat = variables.task("torchrun", "RANK", "WORLD_SIZE");
  seat.job = variables["TORCHELASTIC_RUN_ID"] == "none" ? "" : variables["TORCHELASTIC_RUN_ID"];
  seat.is_on_one_host = variables["LOCAL_WORLD_SIZE"] == variables["WORLD_SIZE"];
  seat.is_store_taken = variables["TORCHELASTIC_USE_AGENT_STORE"] == "True";
  return seat;
}

Seat from_mpi(const Variables& variables) {
  if (!variables.has("OMPI_COMM_WORLD_RANK"))
    return variables.task("mpiexec", "PMI_RANK", "PMI_SIZE");
  Seat seat = variables.task("mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
  seat.job = variables["PMIX_NAMESPACE"] + variables["OMPI_MCA_ess_base_jobid"];
  seat.is_on_one_host =
      variables["OMPI_COMM_WORLD_LOCAL_SIZE"] == variables["OMPI_COMM_WORLD_SIZE"];
  if (seat.is_on_one_host) seat.coordinator = {loopback, port_for(seat.job)};
  return seat;
}

// sbatch and salloc set SLURM_PROCID and SLURM_NTASKS too. Slurm's own steps, such as salloc's
// interactive one, have the highest 32-bit numbers, which some versions print as negative.
// `srun --pty` gives one task a shell. The tasks that are started from it inherit its variable, but
// not its terminal.
bool is_slurm_step(const Variables& variables, bool has_terminal) {
  const std::string step = variables["SLURM_STEP_ID"];
  return variables.has("SLURM_STEP_NUM_TASKS") && !step.empty() && !step.starts_with("42949672") &&
         !step.starts_with('-') && !(variables.has("SLURM_PTY_PORT") && has_terminal);
}

Seat from_slurm(const Variables& variables) {
  Seat seat = variables.task("srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
  seat.job = variables["SLURM_JOB_ID"] + "." + variables["SLURM_STEP_ID"];
  seat.coordinator = {first_slurm_host(variables["SLURM_STEP_NODELIST"]), port_for(seat.job)};
  seat.is_on_one_host = variables["SLURM_STEP_NUM_NODES"] == "1";
  return seat;
}

// The innermost launcher comes first, since one may run under another.
Seat from_launcher(const Variables& variables, const SeatFlags& flags) {
  if (variables.has("TF_CONFIG")) return from_tf_config(variables["TF_CONFIG"]);
  // In a PyTorchJob's pod, RANK counts the pods, but WORLD_SIZE the processes that torchrun would
  // start.
  const bool is_pod = variables.has("PET_NODE_RANK") && variables.has("PET_NNODES");
  if (variables.has("RANK") && variables.has("WORLD_SIZE") &&
      (!is_pod || variables.has("LOCAL_RANK")))
    return from_torchrun(variables);
  if (variables.has("OMPI_COMM_WORLD_RANK") ||
      (variables.has("PMI_RANK") && !variables.has("SLURM_PROCID")) ||
      variables.has("MPI_LOCALRANKID")) {
    return from_mpi(variables);
  }
  if (is_slurm_step(variables, flags.has_terminal)) return from_slurm(variables);
  if (is_pod) {
    return {.launcher = "Kubeflow",
            .node = variables.number("PET_NODE_RANK"),
            .nodes = variables.number("PET_NNODES"),
            .coordinator = {variables["PET_MASTER_ADDR"], variables.has("PET_MASTER_PORT")
                                                              ? variables.number("PET_MASTER_PORT")
                                                              : usual_port}};
  }
  if (variables.has("JOB_COMPLETION_INDEX")) {
    if (flags.nodes == 1) return {};
    if (!flags.nodes)
      throw InputError(
          "this is a pod of an indexed Job: give --nodes and --coordinator, or --nodes 1 if each "
          "pod trains alone");
    return {.launcher = "Kubernetes",
            .node = variables.number("JOB_COMPLETION_INDEX"),
            .nodes = *flags.nodes};
  }
  if (flags.nodes > 1) throw InputError("--nodes needs --node-rank");
  if (variables.has("SLURM_JOB_NUM_NODES") && variables["SLURM_JOB_NUM_NODES"] != "1") {
    log::warning(
        "training on this node alone. To use all {} of the allocation, start disttrain with srun",
        variables["SLURM_JOB_NUM_NODES"]);
  }
  return {};
}

}  // namespace

bool has_controlling_terminal() { return std::ifstream("/dev/tty").is_open(); }

Seat find_seat(const SeatFlags& flags, const Environment& environment) {
  const Variables variables(environment);
  if (flags.node_rank && !flags.nodes) throw InputError("--node-rank needs --nodes");
  Seat seat =
      flags.node_rank
          ? Seat{.launcher = "the command line", .node = *flags.node_rank, .nodes = *flags.nodes}
      : flags.nodes == 1 ? Seat{}
                         : from_launcher(variables, flags);
  if (seat.nodes > most_nodes || seat.node >= seat.nodes + (seat.may_have_evaluator ? 1 : 0)) {
    throw InputError("{} gives node {} of {}: they count from 0, up to a limit of {}",
                     seat.launcher, seat.node, seat.nodes, most_nodes);
  }
  if (seat.nodes == 1 && !seat.may_have_evaluator) return {};
  if (variables.has("DISTTRAIN_JOB")) seat.job = variables["DISTTRAIN_JOB"];

  if (!flags.coordinator.empty()) {
    seat.coordinator = Endpoint::parse(flags.coordinator, usual_port);
    seat.is_store_taken = false;
  } else if (variables.has("MASTER_ADDR") && seat.launcher != "TF_CONFIG") {
    const int port = seat.job.empty() ? usual_port : port_for(seat.job);
    seat.coordinator = {variables["MASTER_ADDR"],
                        variables.has("MASTER_PORT") ? variables.number("MASTER_PORT") : port};
  }
  if (seat.coordinator.host.empty()) {
    throw InputError(
        "{} gives {} nodes, but not where they meet: add --coordinator HOST:PORT, with the first "
        "one's host",
        seat.launcher, seat.nodes);
  }
  return seat;
}

std::string first_slurm_host(const std::string& list) {
  std::string name;
  for (size_t at = 0; at < list.size() && list[at] != ','; ++at) {
    if (list[at] != '[') {
      name += list[at];
      continue;
    }
    name += list.substr(at + 1, list.find_first_of("-,]", at) - at - 1);
    at = std::min(list.find(']', at), list.size());
  }
  return name;
}

}  // namespace disttrain
