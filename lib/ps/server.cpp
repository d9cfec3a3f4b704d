#include "ps/server.h"

#include <algorithm>

namespace disttrain {

Server::Server(std::span<const Parameter> parameters, const Plan& plan, const Origin& origin,
               Group& cluster)
    : cluster_(cluster), workers_(plan.workers), rule_(origin.rule) {
  for (const Piece piece : plan.server_pieces(cluster.rank() - workers_)) {
    holdings_.push_back(make_holding(parameters[piece.parameter], piece, rule_));
    start_holding(*holdings_.back(), origin);
  }
}

void Server::serve() {
  std::vector<MessageReader> requests(workers_);
  while (true) {
    RequestHeader agreed{};
    for (int worker = 0; worker < workers_; ++worker) {
      requests[worker] = cluster_.receive(worker);
      const auto header = requests[worker].value<RequestHeader>();
      if (worker == 0) agreed = header;
      if (header.request != agreed.request) throw Error("worker {} is out of step", worker);
      agreed.finite &= header.finite;
      if (header.request == Request::pull) pull(worker, requests[worker]);
    }
    if (agreed.request == Request::push && agreed.finite != 0) push(requests, agreed.update);
    if (agreed.request == Request::save) save(requests[0].text());
    if (agreed.request == Request::stop) return;
  }
}

void Server::pull(int worker, MessageReader& request) {
  Message reply;
  for (const auto& holding : holdings_) holding->answer(request, reply);
  cluster_.send(worker, reply);
}

void Server::push(std::span<MessageReader> requests, const Update& update) {
  if (update.rule != rule_) throw Error("the workers use another optimizer");
  for (const auto& holding : holdings_) {
    holding->reduce(requests);
    holding->apply(update);
  }
}

void Server::save(const fs::path& folder) {
  std::vector<TensorRows> tensors;
  for (const auto& holding : holdings_) {
    std::ranges::copy(tensors_of(*holding, rule_), std::back_inserter(tensors));
  }
  const std::string entry = write_shard(
      folder / fmt::format("server-{}.safetensors", cluster_.rank() - workers_), tensors);
  cluster_.send(0, Message().add(entry));
}

}  // namespace disttrain
