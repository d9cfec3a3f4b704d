#include "launch/attempt.h"

#include <fcntl.h>

#include "comm/rendezvous.h"
#include "config/describe.h"
#include "launch/orders.h"
#include "launch/rank.h"

namespace disttrain {
namespace {

using Member = Crew::Member;

// Why an attempt failed. Of several causes, the one of the lowest order is the likeliest root.
struct Cause {
  enum class Order { lost_node, dead_rank, error, effect };

  Order order;
  std::string message;

  [[noreturn]] void raise() const {
    if (order == Order::error) throw Error("{}", message);
    throw RankLost("{}", message);
  }
};

// Follows the other nodes through one attempt.
class Others {
 public:
  explicit Others(Crew& crew) : members_(crew.others()), states_(members_.size()) {}

  // Passes on signals, and returns false once a node has failed.
  bool look(const Board& board, Activity& activity) {
    for (size_t node = 0; node < members_.size(); ++node) {
      read_letters(node);
      if (states_[node].signal != 0) board.request_stop(states_[node].signal);
      if (states_[node].is_running) activity += states_[node].activity;
    }
    return causes_.empty();
  }

  bool are_running() const { return std::ranges::any_of(states_, &State::is_running); }

  void add_cause(Cause cause) { causes_.push_back(std::move(cause)); }

  // Ends their ranks, and hears what each has to say.
  [[noreturn]] void fail() {
    abort();
    std::ranges::min(causes_, {}, &Cause::order).raise();
  }

  void abort() {
    for (size_t node = 0; node < members_.size(); ++node) {
      if (states_[node].is_running) members_[node].channel->send({{"kind", "abort"}});
    }
    for (size_t node = 0; node < members_.size(); ++node) {
      while (states_[node].is_running) read_letters(node, 0.1);
    }
  }

 private:
  struct State {
    bool is_running = true;
    int signal = 0;
    Activity activity{};
  };

  void read_letters(size_t node, double seconds = 0) {
    Member& member = members_[node];
    State& state = states_[node];
    while (state.is_running) {
      const std::optional<Letter> letter = member.channel->receive(seconds);
      if (!letter) break;
      const Json& head = letter->head;
      state = {.is_running = letter->is("status"),
               .signal = head.value("signal", 0),
               .activity = {head.value("work", int64_t{0}), head.value("excused", false)}};
      if (!letter->is("failed")) continue;
      using enum Cause::Order;
      add_cause(
          {head.at("is_effect") ? effect
           : head.at("is_lost") ? dead_rank
                                : error,
           fmt::format("{}: {}", member.info.title(), head.at("message").get<std::string>())});
    }
    if (const std::optional<std::string> loss = member.channel->loss();
        loss && std::exchange(state.is_running, false)) {
      add_cause({Cause::Order::lost_node, fmt::format("lost {}: {}", member.info.title(), *loss)});
    }
  }

  std::span<Member> members_;
  std::vector<State> states_;
  std::vector<Cause> causes_;
};

}  // namespace

Json fingerprint(const Job& job) {
  Json plan = Json::object();
  for (const Parameter& parameter : job.graph.parameters) plan[parameter.name] = parameter.shape;
  return {{"data fingerprint", job.data.checksum}, {"plan", Checksum::of_text(plan.dump())}};
}

void prepare_others(const Job& job, Crew& crew) {
  for (Member& member : crew.others()) {
    if (!job.data.earlier.empty()) {
      File(job.data.earlier, O_RDONLY).for_each_block([&](Bytes block) {
        member.channel->send({{"kind", "preprocessing"}},
                             {reinterpret_cast<const char*>(block.data()), block.size()});
      });
    }
    member.channel->send({{"kind", "prepare"}, {"config", write_options(job.settings)}});
  }
  const Json own = fingerprint(job);
  std::string lost;  // The others' replies are still read, or the next attempt would get them.
  for (Member& member : crew.others()) {
    std::optional<Letter> reply;
    while (!(reply = member.channel->receive(1)) && !member.channel->loss()) {
    }
    if (!reply) {
      lost = fmt::format("lost {}: {}", member.info.title(), member.channel->loss().value_or(""));
      continue;
    }
    if (!reply->is("prepared"))
      throw InputError("{}: {}", member.info.title(), reply->head.value("message", ""));
    for (const auto& [field, value] : own.items()) {
      if (reply->head.at(field) == value) continue;
      throw InputError("{} does not match: its {} is {}, and the chief's {}", member.info.title(),
                       field, reply->head[field].dump(), value.dump());
    }
  }
  if (!lost.empty()) throw RankLost("{}", lost);
}

std::pair<int, bool> run_attempt(const Job& job, Crew& crew, const Arrangement& arrangement,
                                 Supervisor& supervisor, const fs::path& checkpoint,
                                 const Descriptor& held) {
  const std::string& address = crew.members()[0].info.address;
  const Rendezvous rendezvous = Rendezvous::serve(address);
  const Json orders = common_orders(job, checkpoint, rendezvous.endpoint());
  for (size_t node = 1; node < crew.members().size(); ++node) {
    crew.members()[node].channel->send({{"kind", "start"},
                                        {"orders", orders},
                                        {"duty", arrangement.duties[node].to_json()},
                                        {"threads", arrangement.threads.value_or(0)},
                                        {"dedicated", job.plan.dedicated_servers}});
  }
  Others others(crew);
  try {
    const std::vector<RankSpec> specs = arrangement.duties[0].specs(
        Cores::detect(), job.plan.dedicated_servers, arrangement.threads);
    const Board board(static_cast<int>(specs.size()), node_orders(orders, job, address));
    const Supervisor::Outcome outcome =
        supervisor.run(specs, board, held, job.settings.cluster.timeout_seconds,
                       {.look = [&](Activity& activity) { return others.look(board, activity); },
                        .are_running = [&] { return others.are_running(); }});
    if (outcome == Supervisor::Outcome::abandoned) others.abort();
    if (outcome != Supervisor::Outcome::called_off)
      return {board.stop_signal(), outcome == Supervisor::Outcome::finished};
  } catch (const RankLost& lost) {
    others.add_cause(
        {lost.is_effect ? Cause::Order::effect : Cause::Order::dead_rank, lost.what()});
  } catch (const Error& error) {
    others.add_cause({Cause::Order::error, error.what()});
  }
  others.fail();
}

}  // namespace disttrain
