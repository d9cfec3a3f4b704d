#include "launch/cores.h"

#include <doctest/doctest.h>

#include "tests/support/files.h"

namespace disttrain::testing {
namespace {

TEST_CASE("cores: workers get whole cores of their own while there are enough") {
  const Cores cores{{{0, 4}, {1, 5}, {2, 6}}, 3};
  CHECK(cores.for_worker(0, 2) == Cpus{0, 4});
  CHECK(cores.for_worker(1, 2) == Cpus{1, 5, 2, 6});
  CHECK(cores.for_worker(3, 4) == cores.all());
}

TEST_CASE("cores: the tightest quota of a cgroup and its ancestors counts") {
  const TempFolder root;
  root.write("a/b/cpu.max", "max 100000\n");
  root.write("a/cpu.max", "250000 100000\n");
  root.write("cpu/cpu.cfs_quota_us", "-1\n");
  root.write("cpu/cpu.cfs_period_us", "100000\n");
  root.write("cpu/job/cpu.cfs_quota_us", "50000\n");
  root.write("cpu/job/cpu.cfs_period_us", "100000\n");
  const auto quota = [&](const char* membership) {
    return cpu_quota(root.write("self", membership), root.path());
  };
  CHECK(quota("0::/a/b\n") == 2.5);
  root.write("a/memory.max", "5000\n");
  CHECK(memory_limit(root / "self", root.path()) == 5000);
  CHECK(quota("3:cpuset:/a\n2:cpu,cpuacct:/job\n0::/\n") == 0.5);
  CHECK(quota("3:cpuset:/job\n1:cpu:/\n0::/\n") == std::nullopt);
}

}  // namespace
}  // namespace disttrain::testing
