#include "launch/rank.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "comm/rendezvous.h"
#include "config/describe.h"
#include "launch/board.h"
#include "launch/signals.h"
#include "ps/server.h"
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

void forward_signals(const Board& board) {
  std::thread([&board] {
    const sigset_t signals = stop_signals();
    for (int signal = 0; ::sigwait(&signals, &signal) == 0;) board.request_stop(signal);
  }).detach();
}

}  // namespace

std::string orders_for(const Job& job, const fs::path& checkpoint, int rendezvous_port) {
  Settings settings = job.settings;
  return Json{{"config", write_options(settings)}, {"workers", job.plan.workers},
              {"data", job.data.file.string()},    {"data_xxh3", job.data.checksum},
              {"checkpoint", checkpoint.string()}, {"port", rendezvous_port}}
      .dump();
}

void run_rank(bool is_server, int index, int board_descriptor, Catalogues catalogues) {
  ::prctl(PR_SET_NAME, "disttrain");
  const Board board{Descriptor(board_descriptor)};
  const Json orders = Json::parse(board.orders());
  const int worker_count = orders.at("workers");
  const int rank = is_server ? worker_count + index : index;
  last_words = {&board, rank};
  std::set_terminate(post_failure);
  forward_signals(board);

  Job job(Settings::read(Document(orders.at("config"), "config.json"), catalogues),
          {orders.at("data").get<std::string>(), orders.at("data_xxh3")});
  const auto threads = static_cast<int>(job.settings.cluster.threads.value_or(1));
  job.place(worker_count, threads);
  prepare_to_compute(is_server ? 1 : threads);
  std::optional<Checkpoint> checkpoint;
  if (const std::string path = orders.at("checkpoint"); !path.empty()) checkpoint.emplace(path);
  const Origin origin{job.settings.optimizer->rule(), Random(job.settings.seed),
                      checkpoint ? &*checkpoint : nullptr};

  const Rendezvous rendezvous = Rendezvous::connect(orders.at("port"));
  const Wire wire = job.settings.cluster.transport == ClusterSettings::Transport::gloo
                        ? Wire::gloo
                        : Wire::shared_memory;
  const int rank_count = worker_count + job.plan.servers;
  Group cluster =
      job.plan.servers > 0 ? rendezvous.join("cluster", rank, rank_count, wire) : Group();
  Group workers = is_server ? Group() : rendezvous.join("workers", rank, worker_count, wire);
  if (is_server) {
    Server server(job.graph.parameters, job.plan, origin, cluster);
    checkpoint.reset();  // its files may be pruned, and should then free their space
    server.serve();
  } else {
    Trainer trainer(job, origin, workers, cluster, [&] { return board.stop_signal() != 0; });
    checkpoint.reset();
    trainer.run();
  }
  // A rank that closed its connections early would look like a failure to the others.
  rendezvous.barrier("end", rank_count);
  ::_exit(0);
}

}  // namespace disttrain
