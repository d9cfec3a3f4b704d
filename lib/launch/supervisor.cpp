#include "launch/supervisor.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "launch/arguments.h"
#include "launch/signals.h"
#include "launch/watchdog.h"
#include "report/progress_bar.h"

namespace disttrain {
namespace {

// `timeout` and `sudo` deliver one signal twice; a person's second Ctrl-C comes later.
constexpr double same_signal_seconds = 0.1;

// How long a rank's death may lag behind the broken connections that it causes.
constexpr double cause_seconds = 2;

std::vector<std::string> environment_with(const std::vector<std::string>& settings) {
  std::vector<std::string> environment = settings;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view name(*variable, std::strcspn(*variable, "=") + 1);
    if (std::ranges::none_of(settings, [&](const std::string& s) { return s.starts_with(name); })) {
      environment.emplace_back(*variable);
    }
  }
  return environment;
}

pid_t spawn(const RankSpec& spec, const Board& board, size_t slot, const Descriptor& held) {
  const Arguments arguments({"disttrain", "rank", spec.role, std::to_string(spec.index),
                             std::to_string(spec.threads), std::to_string(board.descriptor().get()),
                             std::to_string(slot)});
  // Idle OpenMP threads would otherwise spin for 200 ms, on cores that servers need.
  std::vector<std::string> settings{fmt::format("OMP_NUM_THREADS={}", spec.threads),
                                    fmt::format("MKL_NUM_THREADS={}", spec.threads),
                                    "KMP_BLOCKTIME=1"};
  // Huge pages for the heap, where a large network's activations are.
  if (std::getenv("GLIBC_TUNABLES") == nullptr)
    settings.emplace_back("GLIBC_TUNABLES=glibc.malloc.hugetlb=1");
  const Arguments environment(environment_with(settings));
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int cpu : spec.cpus) CPU_SET(cpu, &mask);
  const pid_t supervisor = ::getpid();

  const pid_t pid = ::fork();
  if (pid < 0) throw_errno("cannot start {} {}", spec.role, spec.index);
  if (pid > 0) return pid;
  // Only plain system calls from here: another thread may have held a lock at the fork.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != supervisor) ::_exit(exit_failure);
  ::sched_setaffinity(0, sizeof mask, &mask);
  ::fcntl(board.descriptor().get(), F_SETFD, 0);
  ::fcntl(held.get(), F_SETFD, 0);
  ::execve("/proc/self/exe", arguments.pointers(), environment.pointers());
  ::_exit(127);
}

std::string describe_end(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  return fmt::format("was killed by signal {} ({}){}", signal, ::strsignal(signal),
                     signal == SIGKILL ? ": by someone, or for lack of memory" : "");
}

}  // namespace

Supervisor::Supervisor() : signals_(stop_signals()) {
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, no status could be collected
  sigaddset(&signals_, SIGCHLD);
  block_signals(signals_);
}

Supervisor::Outcome Supervisor::run(const std::vector<RankSpec>& specs, const Board& board,
                                    const Descriptor& held, double timeout_seconds,
                                    const Others& others) {
  ranks_.clear();
  for (const RankSpec& spec : specs) {
    ranks_.push_back(
        {fmt::format("{} {}", spec.role, spec.index), spawn(spec, board, ranks_.size(), held)});
  }
  Watchdog watchdog(board, timeout_seconds);
  std::optional<Stopwatch> since_request;
  while (true) {
    constexpr timespec interval{0, 100'000'000};
    const int signal = ::sigtimedwait(&signals_, nullptr, &interval);
    if (signal > 0 && signal != SIGCHLD) board.request_stop(signal);
    stop_signal_ = board.stop_signal();
    if (stop_signal_ != 0 && !since_request) {
      since_request.emplace();
      ProgressLine::clear();
      log::info("Saving a checkpoint, then stopping. Another Ctrl-C stops at once.");
    } else if (signal == SIGINT && since_request &&
               since_request->seconds() > same_signal_seconds) {
      kill_all();
      return Outcome::abandoned;
    }
    if (reap()) fail(board);
    std::vector<Watchdog::Watched> running;
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
      if (ranks_[rank].running)
        running.push_back({rank, ranks_[rank].name,
                           specs[rank].role == "worker" || specs[rank].role == "server"});
    }
    Activity activity = watchdog.activity_of(running);
    if (!others.look(activity)) {
      if (reap()) fail(board);
      kill_all();
      return Outcome::called_off;
    }
    if (running.empty() && !others.are_running()) return Outcome::finished;
    if (const std::optional<std::string> fault = watchdog.check(running, activity)) {
      kill_all();
      throw RankLost("{}", *fault);
    }
  }
}

bool Supervisor::reap() {
  for (Rank& rank : ranks_) {
    rusage usage{};
    if (!rank.running || ::wait4(rank.pid, &rank.status, WNOHANG, &usage) != rank.pid) continue;
    rank.running = false;
    peak_memory_ = std::max(peak_memory_, 1024 * static_cast<double>(usage.ru_maxrss));
  }
  return std::ranges::any_of(ranks_, [](const Rank& rank) { return rank.status != 0; });
}

// A rank that died without a word comes first; then the first to report a fault of its own; then
// those that only lost a connection.
void Supervisor::fail(const Board& board) {
  const auto blame = [&](int index) {
    const Board::Slot& slot = board.slot(index);
    if (slot.failure_order == 0) return std::pair(ranks_[index].status != 0 ? 0 : 3, 0);
    return std::pair(slot.failure_is_effect ? 2 : 1, slot.failure_order.load());
  };
  int first = 0;
  for (const Stopwatch watch; watch.seconds() < cause_seconds; reap()) {
    for (int index = 0; index < std::ssize(ranks_); ++index) {
      if (blame(index) < blame(first)) first = index;
    }
    if (blame(first).first < 2 || std::ranges::none_of(ranks_, &Rank::running)) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  kill_all();
  const Rank& rank = ranks_[first];
  const Board::Slot& slot = board.slot(first);
  if (slot.failure_order == 0)
    throw RankLost("{} (process {}) {}", rank.name, rank.pid, describe_end(rank.status));
  if (!slot.failure_is_effect) throw Error("{}: {}", rank.name, slot.failure.data());
  RankLost effect("{}: {}", rank.name, slot.failure.data());
  effect.is_effect = true;
  throw RankLost(effect);
}

void Supervisor::kill_all() {
  for (const Rank& rank : ranks_) {
    if (rank.running) ::kill(rank.pid, SIGKILL);
  }
  for (Rank& rank : ranks_) {
    if (std::exchange(rank.running, false)) ::waitpid(rank.pid, nullptr, 0);
  }
}

}  // namespace disttrain
