#include "launch/member.h"

#include <fcntl.h>
#include <unistd.h>

#include "comm/rendezvous.h"
#include "config/describe.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "launch/attempt.h"
#include "launch/orders.h"
#include "launch/rank.h"

namespace disttrain {
namespace {

// The chief may start later, and a launcher's store may still name the one of an earlier try.
Descriptor call_chief(const Seat& seat, const ClusterSettings& cluster) {
  std::string fault;
  for (const Stopwatch watch; watch.seconds() < cluster.join_seconds;
       std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    const std::optional<std::string> address = coordinator_address(seat, cluster.interface);
    Descriptor socket = address ? connect_to({*address, seat.coordinator.port}, 2) : Descriptor();
    fault = address ? std::generic_category().message(errno) : "its name is unknown";
    if (socket && seat.is_store_taken) {
      const std::string chief =
          consult_store({address.value_or(""), seat.coordinator.port}, chief_key);
      socket = chief.empty() ? Descriptor() : connect_to(Endpoint::parse(chief), 2);
      fault = "node 0 has not come to the launcher's store";
    }
    if (socket) return socket;
    if (seat.launcher == "ssh") break;  // its chief was listening before it was started
  }
  throw Error("node {} cannot reach the chief at {}: {}", seat.node, seat.coordinator.text(),
              fault);
}

class Member {
 public:
  Member(const Seat& seat, const std::optional<Settings>& own, Catalogues catalogues)
      : own_(own), catalogues_(catalogues) {
    const ClusterSettings cluster = own ? own->cluster : ClusterSettings();
    Descriptor socket = call_chief(seat, cluster);
    info_ = NodeInfo::here(
        seat,
        cluster.interface.empty() ? local_end(socket).host : interface_address(cluster.interface),
        !own || own->may_use_gpus());
    // Whatever this process is doing then, it goes, and the kernel takes its ranks with it.
    chief_ = std::make_unique<Channel>(
        std::move(socket), cluster.join_seconds, [index = seat.node](const std::string& cause) {
          log::write(log::Level::error, fmt::format("node {} lost the chief: {}", index, cause));
          ::_exit(exit_failure);
        });
    chief_->send({{"kind", "hello"},
                  {"version", protocol_version},
                  {"job", seat.job},
                  {"nodes", seat.nodes},
                  {"node", info_.to_json()},
                  {"config", own ? write_options(*own) : Json()}});
    is_heard_ = seat.launcher == "ssh";
  }

  int serve() {
    while (true) {
      const std::optional<Letter> letter = ending_ ? ending_ : chief_->receive(1);
      if (!letter) continue;
      if (letter->is("welcome")) settle(letter->head.at("config"));
      if (letter->is("echo")) chief_->send({{"kind", "echo"}});
      if (letter->is("preprocessing")) preprocessing_ += letter->payload;
      if (letter->is("prepare")) chief_->send(prepare(letter->head.at("config")));
      if (letter->is("start")) chief_->send(run(letter->head));
      if (!letter->is("end")) continue;
      const std::string message = letter->head.at("message");
      if (!message.empty() && !is_heard_) log::write(log::Level::error, message);
      return letter->head.at("status");
    }
  }

 private:
  void settle(const Json& config) {
    const Json& cluster = config.at("cluster");
    chief_->set_timeout(cluster.at("timeout_seconds"));
    if (!own_ && cluster.at("interface").is_string())
      info_.address = interface_address(cluster["interface"]);
  }

  Json prepare(const Json& config) try {
    Settings settings = Settings::read(Document(config, "the chief's config"), catalogues_);
    if (own_) settings.dataset = own_->dataset;
    std::optional<TemporaryFolder> folder;
    fs::path earlier;
    if (!preprocessing_.empty()) {
      earlier = folder.emplace("disttrain").path() / "preprocessing";
      File(earlier, O_WRONLY | O_CREAT).write(std::exchange(preprocessing_, {}));
    }
    ParsedData data = ParsedData::of(settings.dataset, earlier);
    Json reply = fingerprint(job_.emplace(std::move(settings), std::move(data)));
    reply["kind"] = "prepared";
    return reply;
  } catch (const std::exception& error) {
    return {{"kind", "failed"}, {"message", error.what()}};
  }

  Json run(const Json& start) try {
    if (!job_) throw Error("the chief started this node before preparing it");
    const Job& job = *job_;
    const Duty duty = Duty::from(start.at("duty"));
    if (const std::string ranks = duty.describe(); std::exchange(announced_, ranks) != ranks) {
      log::info("node {} runs {}, on {} of {}", info_.index, ranks, info_.address, info_.name);
    }
    const int64_t threads = start.at("threads");
    const std::vector<RankSpec> specs =
        duty.specs(Cores::detect(), start.at("dedicated"),
                   threads > 0 ? std::optional(threads) : std::nullopt);
    const Board board(static_cast<int>(specs.size()),
                      node_orders(start.at("orders"), job, info_.address));
    const auto look = [&](Activity& activity) {
      chief_->send({{"kind", "status"},
                    {"work", activity.work},
                    {"excused", activity.is_excused},
                    {"signal", board.stop_signal()}});
      activity.is_excused = true;  // only the chief sees whether the whole job is idle
      const std::optional<Letter> letter = chief_->receive();
      if (letter && letter->is("end")) ending_ = letter;
      return !letter;
    };
    if (!supervisor_) supervisor_.emplace();
    if (supervisor_->run(specs, board, {}, job.settings.cluster.timeout_seconds, {.look = look}) ==
        Supervisor::Outcome::abandoned) {
      throw Error("stopped by a second Ctrl-C");
    }
    return {{"kind", "done"}, {"signal", board.stop_signal()}};
  } catch (const std::exception& error) {
    const auto* lost = dynamic_cast<const RankLost*>(&error);
    return {{"kind", "failed"},
            {"message", error.what()},
            {"is_lost", lost != nullptr},
            {"is_effect", lost != nullptr && lost->is_effect}};
  }

  const std::optional<Settings>& own_;
  Catalogues catalogues_;
  NodeInfo info_;
  bool is_heard_ = false;  // its output goes where the chief's does
  std::unique_ptr<Channel> chief_;
  std::string preprocessing_;
  std::optional<Job> job_;
  std::optional<Supervisor> supervisor_;
  std::optional<Letter> ending_;
  std::string announced_;
};

}  // namespace

int serve_as_member(const Seat& seat, const std::optional<Settings>& own, Catalogues catalogues) {
  return Member(seat, own, catalogues).serve();
}

}  // namespace disttrain
