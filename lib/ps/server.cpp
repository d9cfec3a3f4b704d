#include "ps/server.h"

#include <algorithm>

#include "ps/stale_service.h"

namespace disttrain {

Server::Server(std::span<const Parameter> parameters, const Plan& plan, const Origin& origin,
               Group& cluster)
    : plan_(plan),
      cluster_(cluster),
      disk_(plan, cluster),
      rule_(origin.rule),
      first_step_(origin.steps_done) {
  for (const Piece piece : plan.server_pieces(cluster.rank() - plan.workers)) {
    holdings_.push_back(make_holding(parameters[piece.parameter], piece, rule_));
  }
  disk_.read(origin, parameters, [&](const RowSource& source) { fill(rule_, source); });
}

void Server::fill(Rule rule, const RowSource& source) {
  for (const auto& holding : holdings_) fill_holding(*holding, rule, source);
}

void Server::serve() {
  plan_.traffic.is_stale() ? serve_stale(*this, plan_, first_step_, cluster_) : serve_in_step();
}

void Server::serve_in_step() {
  const std::vector<int> clients = plan_.clients();
  std::vector<MessageReader> requests(clients.size());
  while (true) {
    RequestHeader agreed{};
    for (size_t client = 0; client < clients.size(); ++client) {
      const int worker = clients[client];
      requests[client] = cluster_.receive(worker);
      const auto header = requests[client].value<RequestHeader>();
      if (worker == 0) agreed = header;
      if (header.request != agreed.request) throw Error("worker {} is out of step", worker);
      agreed.finite &= header.finite;
      if (header.request == Request::pull) pull(worker, requests[client]);
    }
    if (agreed.request == Request::push && agreed.finite != 0) push(requests, agreed.update);
    if (agreed.request == Request::save) save(requests[0].text());
    if (agreed.request == Request::load) load(requests[0].text());
    if (agreed.request == Request::stop) return;
  }
}

void Server::pull(int worker, MessageReader& request) {
  const Timeline::Span span(cluster_.timeline, "pull");
  Message reply;
  for (const auto& holding : holdings_) holding->answer(request, reply);
  cluster_.send(worker, reply);
}

void Server::push(std::span<MessageReader> requests, Update update) {
  const Timeline::Span span(cluster_.timeline, "update");
  if (update.rule != rule_) throw Error("the workers use another optimizer");
  for (const auto& holding : holdings_) holding->reduce(requests, plan_.traffic);
  if (plan_.traffic.clip_norm > 0) {
    double squares = 0;
    for (const auto& holding : holdings_) squares += holding->squared_norm();
    cluster_.send(0, Message().add_value(squares));
    update.clip = cluster_.receive(0).value<float>();
  }
  for (const auto& holding : holdings_) holding->apply(update);
}

void Server::load(const fs::path& folder) {
  disk_.read(folder, [&](const RowSource& source) { fill(Rule::sgd, source); });
  cluster_.send(0, Message().add(std::string_view()));
}

void Server::save(const fs::path& folder) {
  const Timeline::Span span(cluster_.timeline, "save");
  std::vector<TensorRows> tensors;
  for (const auto& holding : holdings_) {
    std::ranges::copy(tensors_of(*holding, rule_), std::back_inserter(tensors));
  }
  const std::string entry = disk_.write(folder, tensors);
  cluster_.send(0, Message().add(entry));
}

}  // namespace disttrain
