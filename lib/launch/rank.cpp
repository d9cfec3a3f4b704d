#include "launch/rank.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "comm/rendezvous.h"
#include "core/log.h"
#include "core/text.h"
#include "launch/board.h"
#include "launch/orders.h"
#include "launch/signals.h"
#include "ps/server.h"
#include "report/trace_file.h"
#include "train/evaluator.h"
#include "train/far_evaluator.h"
#include "train/trainer.h"

namespace disttrain {
namespace {

// A terminate handler takes no arguments, so this is the one piece of process-wide state.
struct {
  const Board* board;
  int rank;
} last_words;

[[noreturn]] void post_failure() {
  const auto post = [](std::string_view message, bool is_effect) {
    last_words.board->post_failure(last_words.rank, message, is_effect);
  };
  try {
    if (std::current_exception()) std::rethrow_exception(std::current_exception());
  } catch (const PeerLost& error) {
    post(error.what(), true);
  } catch (const std::bad_alloc&) {
    post("out of memory", false);
  } catch (const std::exception& error) {
    const std::string_view message = error.what();  // LibTorch appends a stack trace
    post(message.substr(0, message.find("\nException raised from")), false);
  }
  ::_exit(exit_failure);
}

// Beats the rank's heart, and passes signals on to the whole job.
void start_heartbeat(const Board& board, Board::Slot& slot) {
  clockid_t main_thread = 0;
  ::pthread_getcpuclockid(::pthread_self(), &main_thread);
  std::thread([&board, &slot, main_thread] {
    const sigset_t signals = stop_signals();
    constexpr timespec interval{0, 100'000'000};
    while (true) {
      timespec busy{};
      ::clock_gettime(main_thread, &busy);
      slot.busy_nanoseconds = busy.tv_sec * 1'000'000'000 + busy.tv_nsec;
      ++slot.heartbeats;
      if (const int signal = ::sigtimedwait(&signals, nullptr, &interval); signal > 0)
        board.request_stop(signal);
    }
  }).detach();
}

Groups join_groups(const Job& job, const Rendezvous& rendezvous, int rank) {
  const Plan& plan = job.plan;
  const Wire wire = job.settings.cluster.uses_gloo() ? Wire::gloo : Wire::shared_memory;
  std::vector<int> hosts;
  for (int each = 0; each < plan.workers + plan.servers; ++each)
    hosts.push_back(plan.host_of(each));
  Groups groups;
  if (plan.servers > 0) groups.cluster = rendezvous.join("cluster", rank, hosts, wire);
  if (rank >= plan.workers) return groups;

  hosts.resize(plan.workers);
  groups.workers = rendezvous.join("workers", rank, hosts, wire);
  if (plan.servers == 0 || !plan.traffic.local_proxy) return groups;
  const auto neighbours = [&](int before) {
    return static_cast<int>(std::count(hosts.begin(), hosts.begin() + before, hosts[rank]));
  };
  groups.host = rendezvous.join(fmt::format("host-{}", hosts[rank]), neighbours(rank),
                                neighbours(plan.workers), Wire::shared_memory);
  return groups;
}

Rendezvous meet(const Json& orders) {
  return Rendezvous::connect(Endpoint::parse(orders.at("rendezvous")), orders.at("address"));
}

// Hosts' clocks differ, so each rank's time starts when all have met.
std::unique_ptr<Timeline> start_timeline(Groups& groups, Group& all) {
  all.barrier();
  auto timeline = std::make_unique<Timeline>();
  for (Group* group : {&groups.workers, &groups.cluster, &groups.host})
    group->timeline = timeline.get();
  return timeline;
}

void collect_timelines(const Job& job, const Timeline& own, Group& all) {
  all.timeline = nullptr;
  all.send(0, Message().add(own.events()));
  if (all.rank() != 0) return;
  std::vector<RankTimeline> ranks;
  for (int rank = 0; rank < all.size(); ++rank) {
    const int server = rank - job.plan.workers;
    ranks.push_back({server < 0 ? fmt::format("worker {}", rank) : fmt::format("server {}", server),
                     all.receive(rank).array<Timeline::Event>()});
  }
  write_trace(RunFolder{job.settings.output}.timeline(), ranks);
}

[[noreturn]] void train_or_serve(const Job& job, const Json& orders, int rank,
                                 const Supervision& supervision) {
  Origin origin = origin_of(job, orders, rank);
  const Rendezvous rendezvous = meet(orders);
  Groups groups = join_groups(job, rendezvous, rank);
  Group& all = job.plan.servers > 0 ? groups.cluster : groups.workers;
  const std::unique_ptr<Timeline> timeline =
      job.settings.profile ? start_timeline(groups, all) : nullptr;
  if (rank >= job.plan.workers) {
    Server server(job.graph.parameters, job.plan, origin, groups.cluster);
    origin.files = {};  // they may be pruned, and should then free their space
    supervision.enter(Phase::serving);
    server.serve();
  } else {
    Trainer trainer(job, origin, Progress::from(orders.at("progress")), orders.at("metrics_bytes"),
                    groups, supervision);
    origin.files = {};
    job.trial_warmup > 0 ? trainer.run_trial(job.trial_warmup) : trainer.run();
  }
  // A rank that closed its connections early would look like a failure to the others.
  supervision.enter(Phase::finishing);
  if (timeline) collect_timelines(job, *timeline, all);
  rendezvous.barrier("end", job.plan.workers + job.plan.servers);
  ::_exit(0);
}

void watch(const Job& job, const Supervision& supervision, const Scorer& elsewhere = {}) {
  const auto report = [](const Json& event) {
    log::info("evaluator {}", describe_evaluation(event));
  };
  watch_run(job, {job.settings.output}, held_out_split(job), supervision.wants_stop, report,
            elsewhere);
}

[[noreturn]] void evaluate_beside(const Job& job, const Json& orders, const std::string& role,
                                  const Supervision& supervision) {
  supervision.enter(Phase::evaluating);
  if (role == "evaluator") {
    watch(job, supervision);
    ::_exit(0);
  }
  const Rendezvous rendezvous = meet(orders);
  Group pair = rendezvous.join("evaluation", role == "librarian" ? 0 : 1, 2, Wire::gloo);
  if (pair.rank() == 0) {
    watch(job, supervision, far_scorer(pair));
    dismiss_far_scorer(pair);
  } else {
    score_for_chief(job, pair, supervision.wants_stop);
  }
  rendezvous.barrier("evaluated", 2);
  ::_exit(0);
}

}  // namespace

void run_rank(const RankArguments& arguments, Catalogues catalogues) {
  ::prctl(PR_SET_NAME, "disttrain");
  const Board board{Descriptor(arguments.board_descriptor)};
  last_words = {&board, arguments.slot};
  std::set_terminate(post_failure);
  Board::Slot& slot = board.slot(arguments.slot);
  start_heartbeat(board, slot);
  const Supervision supervision{[&] { return board.stop_signal() != 0; },
                                [&](Phase phase) { slot.phase = phase; }};

  const Json orders = Json::parse(board.orders());
  const Job job = job_from(orders, catalogues);
  prepare_to_compute(arguments.threads);
  log::detail("started   {} {}: process {}, {}", arguments.role, arguments.index, ::getpid(),
              counted(arguments.threads, "thread"));
  if (arguments.role == "worker") train_or_serve(job, orders, arguments.index, supervision);
  if (arguments.role == "server")
    train_or_serve(job, orders, job.plan.workers + arguments.index, supervision);
  evaluate_beside(job, orders, arguments.role, supervision);
}

}  // namespace disttrain
