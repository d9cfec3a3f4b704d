#include "launch/crew.h"

#include <poll.h>
#include <sys/socket.h>

#include <list>
#include <random>

#include "comm/rendezvous.h"
#include "config/describe.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "launch/host_list.h"
#include "launch/measure.h"
#include "launch/signals.h"
#include "train/compatibility.h"

namespace disttrain {
namespace {

bool is_present(const Crew::Member& member) { return member.channel && !member.channel->loss(); }

double echo_seconds(Channel& channel, size_t bytes, int tries) {
  const std::string payload(bytes, ' ');
  return best_seconds(tries, [&] {
    channel.send({{"kind", "echo"}}, payload);
    while (!channel.receive(1).value_or(Letter{Json::object()}).is("echo")) {
      if (const auto loss = channel.loss())
        throw Error("lost a node while measuring the network: {}", *loss);
    }
  });
}

}  // namespace

Crew::Crew(Seat seat, Settings settings) : seat_(std::move(seat)), settings_(std::move(settings)) {
  if (seat_.launcher.empty()) start_over_ssh();
  if (seat_.may_have_evaluator && settings_.cluster.evaluator) ++seat_.nodes;
  members_.resize(seat_.nodes);
  for (int index = 0; index < seat_.nodes; ++index) members_[index].info.index = index;
  for (size_t index = 0; index < hosts_.size(); ++index)
    members_[index].workers = hosts_[index].workers;
  members_[0].info = NodeInfo::here(seat_, loopback, settings_.may_use_gpus());
  if (is_alone()) return;

  try {
    listen();
    for (Member& member : others()) start_shell(member);
    wait_for_members(settings_.cluster.join_seconds);
    Words absent;
    for (const Member& member : others()) {
      if (!is_present(member)) absent.push_back(describe_absence(member));
    }
    if (!absent.empty())
      throw Error("{} of {} nodes did not join: {}", absent.size(), members_.size(),
                  list_some(absent));
  } catch (const std::exception& error) {
    dismiss(error);
    throw;
  }
}

void Crew::start_over_ssh() {
  hosts_ = listed_hosts(settings_.cluster);
  if (hosts_.size() < 2) return;
  const auto is_here = [](const HostSettings& host) {
    return is_loopback(resolve(host.address).value_or(""));
  };
  std::random_device entropy;
  seat_ = {.launcher = "ssh",
           .nodes = static_cast<int>(hosts_.size()),
           .coordinator = {hosts_[0].address},
           .job = fmt::format("{:08x}{:08x}{:08x}", entropy(), entropy(), entropy()),
           .is_on_one_host = std::ranges::all_of(hosts_, is_here)};
  if (!settings_.cluster.interface.empty() || (is_here(hosts_[0]) && !seat_.is_on_one_host)) {
    seat_.coordinator.host = interface_address(settings_.cluster.interface);
  }
}

void Crew::listen() {
  const std::string& interface = settings_.cluster.interface;
  std::optional<std::string> address;
  for (const Stopwatch watch;
       !(address = coordinator_address(seat_, interface));) {  // a pod's name comes late
    if (watch.seconds() > settings_.cluster.join_seconds)
      throw Error("cannot find the address of the coordinator, {}", seat_.coordinator.host);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  const Endpoint given{*address, seat_.coordinator.port};
  if (!seat_.is_store_taken && !is_own_address(*address)) {
    throw InputError("the coordinator {} must be the host of node 0, which is {}", given.text(),
                     members_[0].info.name);
  }
  // A launcher's store may be on any host. Ours is then at this host's end of the way there.
  const Descriptor way =
      seat_.is_store_taken ? connect_to(given, settings_.cluster.join_seconds) : Descriptor();
  if (seat_.is_store_taken && !way)
    throw_errno("cannot reach the launcher's store at {}", given.text());
  listener_ = listen_on(way ? Endpoint{local_end(way).host} : given);
  seat_.coordinator = local_end(listener_);
  if (way) consult_store(given, chief_key, seat_.coordinator.text());
  members_[0].info.address =
      interface.empty() ? seat_.coordinator.host : interface_address(interface);
  log::info("Waiting at {} for {}, from {}", seat_.coordinator.text(),
            counted(std::ssize(others()), "more node"), seat_.launcher);
}

void Crew::start_shell(Member& member) {
  if (hosts_.empty()) return;
  Seat own = seat_;
  own.node = member.info.index;
  member.channel.reset();
  member.shell.reset();
  member.shell = std::make_unique<RemoteShell>(hosts_[own.node], settings_.cluster, own);
}

// Whatever else connects is dropped, and holds nothing up.
void Crew::wait_for_members(double seconds) {
  constexpr double hello_seconds = 30;
  const size_t most_callers = 64 + members_.size();
  const auto is_awaited = [](const Member& member) {
    return !is_present(member) && !(member.shell && member.shell->has_ended());
  };
  std::list<std::unique_ptr<Channel>> callers;
  for (const Stopwatch watch;
       watch.seconds() < seconds && std::ranges::any_of(others(), is_awaited);) {
    if (is_stop_pending())
      throw Error("stopped while waiting for a lost host. The last checkpoint is whole");
    if (pollfd wanted{listener_.get(), POLLIN, 0}; ::poll(&wanted, 1, 5) > 0) {
      Descriptor socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (socket) callers.push_back(std::make_unique<Channel>(std::move(socket), hello_seconds));
      if (callers.size() > most_callers) callers.pop_front();
    }
    for (std::unique_ptr<Channel>& caller : callers) {
      try {
        if (const std::optional<Letter> hello = caller->receive())
          admit(std::move(caller), hello->head);
      } catch (const Json::exception&) {
        continue;  // no hello of ours
      }
    }
    callers.remove_if([](const auto& caller) { return !caller || caller->loss(); });
  }
}

std::string Crew::objection(const Json& hello) const {
  if (hello.at("version") != protocol_version) {
    return fmt::format("its version is {}, and the chief's {}", hello["version"].dump(),
                       protocol_version);
  }
  if (const int nodes = hello.at("nodes"); nodes != seat_.nodes && !seat_.may_have_evaluator) {
    return fmt::format("it expects {} nodes, and the chief {}", nodes, seat_.nodes);
  }
  if (hello.at("config").is_null()) return "";
  const std::optional<Difference> found = first_difference(
      "", write_options(settings_), hello["config"], {"output", "cluster.interface"});
  return !found ? ""
                : fmt::format("its {} is {}, and the chief's {}", found->key, found->second,
                              found->first);
}

void Crew::admit(std::unique_ptr<Channel> channel, const Json& hello) {
  const NodeInfo info = NodeInfo::from(hello.at("node"));
  const auto member =
      std::ranges::find(others(), info.index, [](const Member& each) { return each.info.index; });
  const bool has_place =
      hello.at("job") == seat_.job && member != others().end() && !is_present(*member);
  const std::string fault = hello["job"] != seat_.job ? "it belongs to another job"
                            : has_place               ? objection(hello)
                                                      : "there is no free place of that number";
  if (fault.empty()) {
    channel->set_timeout(settings_.cluster.timeout_seconds);
    channel->send({{"kind", "welcome"}, {"config", write_options(settings_)}});
    member->info = info;
    member->channel = std::move(channel);
    return;
  }
  const std::string message = fmt::format("{} does not match: {}", info.title(), fault);
  channel->send({{"kind", "end"}, {"status", exit_bad_input}, {"message", message}});
  channel->receive(1);  // until it has read that and hung up
  // Where jobs have no names, this may be another's node, and ours may yet come.
  if (has_place && !seat_.job.empty()) throw InputError("{}", message);
  if (has_place) member->refusal = fault;
  log::warning("{}", message);
}

std::string Crew::describe_absence(const Member& member) const {
  const int index = member.info.index;
  const std::string name = hosts_.empty()
                               ? fmt::format("node {}", index)
                               : fmt::format("node {} ({})", index, hosts_[index].address);
  if (member.shell && member.shell->has_ended()) return name + ", whose ssh ended";
  return fmt::format(
      "{} within {:g} s{}", name, settings_.cluster.join_seconds,
      member.refusal.empty() ? "" : ", but for one that was refused: " + member.refusal);
}

// Nodes on this host cost no network, so with no others the measure is of no account.
Link Crew::network(bool afresh) {
  const auto far = std::ranges::find_if(
      others(), [&](const Member& member) { return member.info.host != members_[0].info.host; });
  if (far == others().end()) return Machine().network;
  return kept_link(members_[0].info.address + " " + far->info.address, afresh, [&] {
    constexpr size_t large = 4 << 20;
    const double round_trip = echo_seconds(*far->channel, 0, 20);
    return Link(8e-9 * large / std::max(echo_seconds(*far->channel, large, 3) - round_trip, 1e-6),
                round_trip / 2 * 1e6);
  });
}

bool Crew::can_mend() { return !hosts_.empty() || std::ranges::all_of(others(), is_present); }

bool Crew::mend() {
  for (Member& member : others()) {
    if (!is_present(member)) start_shell(member);
  }
  wait_for_members(std::max(settings_.cluster.timeout_seconds, 10.0));
  Words gone;
  std::erase_if(members_, [&](const Member& member) {
    if (member.info.index == 0 || is_present(member)) return false;
    gone.push_back(member.info.title());
    return true;
  });
  if (gone.empty()) return false;
  if (std::ssize(members_) < settings_.cluster.min_hosts) {
    throw Error("lost {} for good, which leaves fewer than cluster.min_hosts, {}", list_some(gone),
                settings_.cluster.min_hosts);
  }
  log::warning("lost {} for good. Going on with {}", list_some(gone),
               counted(std::ssize(members_), "host"));
  return true;
}

void Crew::dismiss(const std::exception& cause) {
  dismiss(dynamic_cast<const InputError*>(&cause) != nullptr ? exit_bad_input : exit_failure,
          cause.what());
}

void Crew::dismiss(int status, const std::string& message) {
  for (Member& member : others()) {
    if (member.channel)
      member.channel->send({{"kind", "end"}, {"status", status}, {"message", message}});
  }
  const Stopwatch watch;
  for (Member& member : others()) {
    while (is_present(member) && watch.seconds() < 2) member.channel->receive(0.05);
  }
}

std::vector<NodeInfo> Crew::nodes() const {
  std::vector<NodeInfo> infos;
  for (const Member& member : members_) infos.push_back(member.info);
  return infos;
}

}  // namespace disttrain
