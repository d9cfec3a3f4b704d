#include "launch/measure.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>

#include "comm/rendezvous.h"
#include "config/describe.h"
#include "config/read.h"
#include "core/checksum.h"
#include "core/stopwatch.h"
#include "data/cache.h"
#include "ops/executor.h"

namespace disttrain {
namespace {

// Between two threads, over the real transport.
Link measure_link(Wire wire) {
  const Rendezvous host = Rendezvous::serve();
  const auto rank = [&](int index) {
    const Rendezvous rendezvous = Rendezvous::connect(host.endpoint());
    Group group = rendezvous.join("measure", index, 2, wire);
    const auto round_seconds = [&](size_t bytes, int rounds) {
      const std::vector<std::byte> payload(bytes);
      std::vector<Message> outgoing(2);
      outgoing[1 - index].add(payload);
      std::vector<std::byte> read(bytes);
      return best_seconds(4,
                          [&] {
                            for (int round = 0; round < rounds; ++round) {
                              std::ranges::copy(
                                  group.exchange(outgoing)[1 - index].array<std::byte>(),
                                  read.begin());
                            }
                          }) /
             rounds;
    };
    constexpr size_t large = 1 << 20;
    const double latency = round_seconds(8, 20);
    const Link link(8e-9 * large / round_seconds(large, 4), latency * 1e6);
    rendezvous.barrier("end", 2);
    return link;
  };
  std::future<Link> other = std::async(std::launch::async, rank, 1);
  Link link = rank(0);
  other.get();
  return link;
}

Machine measure(bool gloo) {
  Machine machine;
  machine.local = measure_link(gloo ? Wire::gloo : Wire::shared_memory);
  std::vector<char> from(16 << 20, 1);
  std::vector<char> to(from.size());
  machine.core_copy_gb = 1e-9 * static_cast<double>(from.size()) / best_seconds(3, [&] {
                           std::ranges::copy(from, to.begin());
                           from.swap(to);
                         });
  constexpr int side = 256;
  machine.core_gflops = 2e-9 * side * side * side / best_seconds(8, sample_product(side));
  return machine;
}

// Hosts may share a home folder, so each kind of processor has a file of its own.
std::string processor_name() {
  std::ifstream lines("/proc/cpuinfo");
  std::string line;
  while (std::getline(lines, line) && !line.starts_with("model name")) {
  }
  return line;
}

// Reads what was measured before; or else calls `measure_anew`, which sets it, and writes it down.
void keep(Configurable& measured, const std::string& name, bool afresh,
          const std::function<void()>& measure_anew) {
  const fs::path folder = cache_folder() / "machines";
  const fs::path path = folder / (name + ".json");
  make_folders(folder);
  const File lock(folder / "lock", O_WRONLY | O_CREAT);
  lock.lock(/*wait=*/true);
  try {
    if (!afresh) return read_options(Document(path), measured);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): absent, or damaged
  }
  measure_anew();
  write_json(path, write_options(measured));
}

}  // namespace

double best_seconds(int tries, const std::function<void()>& action) {
  double best = 1e9;
  for (int attempt = 0; attempt < tries; ++attempt) {
    const Stopwatch watch;
    action();
    best = std::min(best, watch.seconds());
  }
  return std::max(best, 1e-9);
}

Machine this_machine(const Cores& cores, bool gloo) {
  Machine machine;
  keep(machine,
       fmt::format("{}-{}-{}", Checksum::of_text(processor_name()), cores.budget,
                   gloo ? "gloo" : "shm"),
       false, [&] { machine = measure(gloo); });
  machine.cores_per_host = cores.budget;
  machine.memory_gb = usable_memory_gb();
  return machine;
}

Link kept_link(const std::string& key, bool afresh, const std::function<Link()>& measure_anew) {
  Link link = Machine().network;
  keep(link, "link-" + Checksum::of_text(key), afresh, [&] { link = measure_anew(); });
  return link;
}

double usable_memory_gb() {
  const auto installed = static_cast<double>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return 1e-9 * std::min(installed, memory_limit().value_or(installed));
}

}  // namespace disttrain
