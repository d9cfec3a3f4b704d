#include "launch/seat.h"

#include <map>

#include "launch/host_list.h"
#include "tests/support/check.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

using Variables = std::map<std::string, std::string>;

Seat seat_in(const Variables& variables, const SeatFlags& flags = {}) {
  return find_seat(flags, [&](const char* name) {
    return variables.contains(name) ? variables.at(name).c_str() : nullptr;
  });
}

Variables with(Variables more, const Variables& base) {
  more.insert(base.begin(), base.end());
  return more;
}

TEST_CASE("seat: a Slurm allocation is no launch and a step is") {
  const Variables batch{{"SLURM_JOB_ID", "77"},
                        {"SLURM_PROCID", "0"},
                        {"SLURM_NTASKS", "8"},
                        {"SLURM_JOB_NODELIST", "a[1-4]"}};
  const Variables step = with({{"SLURM_PROCID", "5"},
                               {"SLURM_STEP_ID", "2"},
                               {"SLURM_STEP_NUM_TASKS", "6"},
                               {"SLURM_STEP_NODELIST", "gpu[07-08,11],login"}},
                              batch);
  CHECK(seat_in(batch).nodes == 1);
  CHECK(seat_in(with({{"SLURM_STEP_ID", "4294967290"}}, step)).nodes == 1);
  CHECK(seat_in(with({{"SLURM_STEP_ID", "-6"}}, step)).nodes == 1);
  const Variables from_shell = with({{"SLURM_PTY_PORT", "4000"}}, step);
  CHECK(seat_in(from_shell, {.has_terminal = true}).nodes == 1);
  CHECK(seat_in(from_shell, {.has_terminal = false}).nodes == 6);
  const Seat seat = seat_in(step);
  CHECK(seat.node == 5);
  CHECK(seat.nodes == 6);
  CHECK(seat.coordinator.host == "gpu07");
  CHECK(seat.coordinator.port != seat_in(with({{"SLURM_STEP_ID", "3"}}, step)).coordinator.port);
  CHECK(first_slurm_host("r[1-2]n[03,05].ib,x") == "r1n03.ib");

  // What srun starts may be a launcher itself.
  const Seat inner = seat_in(with(
      {{"RANK", "11"}, {"WORLD_SIZE", "24"}, {"MASTER_ADDR", "gpu07"}, {"MASTER_PORT", "1234"}},
      step));
  CHECK(inner.node == 11);
  CHECK(inner.coordinator.text() == "gpu07:1234");
}

TEST_CASE("seat: a launch that does not say enough is refused and never trains copies") {
  const Variables mpi{{"OMPI_COMM_WORLD_RANK", "1"},
                      {"OMPI_COMM_WORLD_SIZE", "4"},
                      {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"}};
  check_contains(refusal([&] { seat_in(mpi); }), "add --coordinator");
  CHECK(seat_in(mpi, {.coordinator = "[fd00::1]:7"}).coordinator.host == "fd00::1");
  CHECK(seat_in(with({{"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}}, mpi)).coordinator.host == "127.0.0.1");

  const Variables pod{{"JOB_COMPLETION_INDEX", "2"}};
  check_contains(refusal([&] { seat_in(pod); }), "indexed Job");
  CHECK(seat_in(pod, {.nodes = 3, .coordinator = "job-0.job"}).node == 2);
  CHECK(seat_in(pod, {.nodes = 1}).launcher.empty());
  check_contains(refusal([&] { seat_in(pod, {.nodes = 2, .coordinator = "a"}); }), "node 2 of 2");
  check_contains(refusal([&] { seat_in({}, {.nodes = 2}); }), "needs --node-rank");
  check_contains(refusal([&] { seat_in({{"RANK", "x"}, {"WORLD_SIZE", "2"}}); }),
                 "RANK: expected a whole number");
  CHECK(seat_in({{"PET_NODE_RANK", "1"}, {"PET_NNODES", "2"}, {"PET_MASTER_ADDR", "m"}}).role ==
        Seat::Role::host);
  CHECK(seat_in({{"PET_NODE_RANK", "1"},
                 {"PET_NNODES", "2"},
                 {"RANK", "1"},
                 {"WORLD_SIZE", "8"},
                 {"MASTER_ADDR", "m"}})
            .nodes == 2);
}

TEST_CASE("seat: TF_CONFIG's tasks") {
  const auto task = [](const char* type, int index) {
    return seat_in(
        {{"TF_CONFIG",
          fmt::format(
              R"({{"cluster": {{"ps": ["p:1", "q:1"], "worker": ["w:1"], "chief": ["c:9"]}}, "task": {{"type": "{}", "index": {}}}}})",
              type, index)}});
  };
  CHECK(task("chief", 0).is_chief());
  CHECK(task("worker", 0).node == 1);
  CHECK(task("ps", 1).node == 3);
  CHECK(task("ps", 1).role == Seat::Role::server);
  CHECK(task("ps", 1).coordinator.text() == "c:9");
  CHECK(task("evaluator", 0).node == 4);
  check_contains(refusal([&] { task("worker", 1); }), "has no task \"worker\" 1");
  check_contains(refusal([] { seat_in({{"TF_CONFIG", R"({"sparseCluster": {}, "task": {}})"}}); }),
                 "enableDynamicWorker");
}

#ifdef DISTTRAIN_YAML
TEST_CASE("hosts: AutoDist's resource file") {
  const TempFolder folder;
  ClusterSettings cluster;
  cluster.resource_spec = folder.write("spec.yml", R"(
nodes:
  - {address: 127.0.0.2, gpus: [0, 1, 2], cpus: [0], ssh_config: second}
  - {address: 127.0.0.1, chief: true}
ssh:
  second: {username: trainer, key_file: /keys/a, port: 2222, shared_envs: {LANG: C}}
)");
  const std::vector<HostSettings> hosts = listed_hosts(cluster);
  CHECK(hosts[0].address == "127.0.0.1");
  CHECK(hosts[1].workers == 3);
  CHECK(hosts[1].port == 2222);
  CHECK(hosts[1].environment == Named<std::string>{{"LANG", "C"}});
  folder.write("spec.yml", "nodes:\n  - address: -oProxyCommand=x\n");
  check_contains(refusal([&] { listed_hosts(cluster); }), "may not begin with a dash");
  folder.write("spec.yml", "nodes: [");
  check_contains(refusal([&] { listed_hosts(cluster); }), "spec.yml");
}
#endif

}  // namespace
}  // namespace disttrain::testing
