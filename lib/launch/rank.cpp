#include "launch/rank.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "comm/rendezvous.h"
#include "config/describe.h"
#include "core/log.h"
#include "launch/board.h"
#include "launch/signals.h"
#include "ps/server.h"
#include "train/evaluator.h"
#include "train/trainer.h"
#include "train/warm_start.h"
#include "train/weights_file.h"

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

Job job_from(const Json& orders, Catalogues catalogues) {
  Job job(Settings::read(Document(orders.at("config"), "config.json"), catalogues),
          {std::make_shared<Arrays>(orders.at("data").get<std::string>()), orders.at("data_xxh3")});
  job.place(orders.at("workers"), static_cast<int>(job.settings.cluster.threads.value_or(1)));
  job.plan.placements.clear();
  for (const Json& each : orders.at("placements"))
    job.plan.placements.push_back({each[0], each[1], each[2]});
  job.restarts = orders.at("restarts");
  return job;
}

Groups join_groups(const Job& job, const Rendezvous& rendezvous, int rank) {
  const Plan& plan = job.plan;
  const Wire wire = job.settings.cluster.uses_gloo() ? Wire::gloo : Wire::shared_memory;
  Groups groups;
  if (plan.servers > 0)
    groups.cluster = rendezvous.join("cluster", rank, plan.workers + plan.servers, wire);
  if (rank >= plan.workers) return groups;
  groups.workers = rendezvous.join("workers", rank, plan.workers, wire);
  if (plan.servers > 0 && plan.traffic.local_proxy) {
    groups.host = rendezvous.join("host", rank, plan.workers, Wire::shared_memory);
  }
  return groups;
}

[[noreturn]] void train_or_serve(const Job& job, const Json& orders, int rank,
                                 const Supervision& supervision) {
  std::optional<Checkpoint> checkpoint;
  Origin origin{job.settings.optimizer->rule(), Random(job.settings.seed)};
  if (const std::string path = orders.at("checkpoint"); !path.empty()) {
    origin.checkpoint = &checkpoint.emplace(path);
    origin.steps_done = Progress::of(*checkpoint).step;
  } else if (const std::string earlier = orders.at("warm_start"); !earlier.empty()) {
    const WarmStart start(job, Checkpoint(earlier));
    origin.overlay = std::bind_front(&WarmStart::read, start);
    origin.earlier_steps = start.steps();
  } else if (!job.settings.model->weights.empty()) {
    origin.overlay = [file = std::make_shared<WeightsFile>(job)](
                         const Parameter&, const TensorRows& wanted) { file->read(wanted); };
  }
  const Rendezvous rendezvous = Rendezvous::connect(orders.at("port"));
  Groups groups = join_groups(job, rendezvous, rank);
  if (rank >= job.plan.workers) {
    Server server(job.graph.parameters, job.plan, origin, groups.cluster);
    checkpoint.reset();  // its files may be pruned, and should then free their space
    supervision.enter(Phase::serving);
    server.serve();
  } else {
    Trainer trainer(job, origin, groups, supervision);
    checkpoint.reset();
    const int64_t warmup = orders.at("trial_warmup");
    warmup > 0 ? trainer.run_trial(warmup) : trainer.run();
  }
  // A rank that closed its connections early would look like a failure to the others.
  supervision.enter(Phase::finishing);
  rendezvous.barrier("end", job.plan.workers + job.plan.servers);
  ::_exit(0);
}

[[noreturn]] void evaluate_beside(const Job& job, const Supervision& supervision) {
  supervision.enter(Phase::evaluating);
  watch_run(job, {job.settings.output}, held_out_split(job), supervision.wants_stop,
            [](const Json& event) {
              ProgressLine::clear();
              log::info("evaluator   {}", describe_evaluation(event));
            });
  ::_exit(0);
}

}  // namespace

std::string write_orders(const Job& job, const Orders& orders) {
  Json placements = Json::array();
  for (const Placement& each : job.plan.placements)
    placements.push_back({each.kind, each.first_holder, each.parts});
  return Json{{"config", write_options(job.settings)},
              {"workers", job.plan.workers},
              {"servers", job.plan.servers},
              {"placements", placements},
              {"restarts", job.restarts},
              {"data", job.data.arrays->lasting_path().string()},
              {"warm_start", job.warm_start ? job.warm_start->checkpoint.folder().string() : ""},
              {"data_xxh3", job.data.checksum},
              {"checkpoint", orders.checkpoint.string()},
              {"port", orders.rendezvous_port},
              {"trial_warmup", orders.trial_warmup}}
      .dump();
}

void run_rank(std::string_view role, int index, int board_descriptor, Catalogues catalogues) {
  ::prctl(PR_SET_NAME, "disttrain");
  const Board board{Descriptor(board_descriptor)};
  const Json orders = Json::parse(board.orders());
  int rank = index;  // workers, then servers, then the evaluator
  if (role != "worker") rank += orders.at("workers").get<int>();
  if (role == "evaluator") rank += orders.at("servers").get<int>();
  last_words = {&board, rank};
  std::set_terminate(post_failure);
  Board::Slot& slot = board.slot(rank);
  start_heartbeat(board, slot);
  const Supervision supervision{[&] { return board.stop_signal() != 0; },
                                [&](Phase phase) { slot.phase = phase; }};

  const Job job = job_from(orders, catalogues);
  prepare_to_compute(role == "server" ? 1
                                      : static_cast<int>(job.settings.cluster.threads.value_or(1)));
  if (role == "evaluator") evaluate_beside(job, supervision);
  train_or_serve(job, orders, rank, supervision);
}

}  // namespace disttrain
