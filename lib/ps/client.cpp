#include "ps/client.h"

namespace disttrain {

ServerClient::ServerClient(std::span<const Parameter> parameters, const Plan& plan, Group& cluster,
                           Group& host)
    : cluster_(cluster), host_(host), first_server_(plan.workers) {
  for (int server = 0; server < plan.servers; ++server) {
    pieces_.push_back(plan.server_pieces(server));
    if (host.size() > 1 && speaks()) proxies_.emplace_back(parameters, pieces_.back());
  }
}

void ServerClient::send_pieces(const RequestHeader& header, const Write& write) {
  for (int server = 0; server < server_count(); ++server) {
    Message message;
    message.add_value(header);
    for (const Piece piece : pieces_[server]) write(piece, message);
    if (host_.size() == 1) {
      cluster_.send(first_server_ + server, message);
      continue;
    }
    host_.send(0, message);
    if (speaks()) send_merged(server);
  }
}

void ServerClient::send_merged(int server) {
  std::vector<MessageReader> workers;
  RequestHeader merged{};
  for (int worker = 0; worker < host_.size(); ++worker) {
    const auto header = workers.emplace_back(host_.receive(worker)).value<RequestHeader>();
    if (worker == 0) merged = header;
    merged.finite &= header.finite;
  }
  Message message;
  message.add_value(merged);
  if (merged.request == Request::pull) proxies_[server].merge_requests(workers, message);
  if (merged.request == Request::push) proxies_[server].merge_gradients(workers, message);
  cluster_.send(first_server_ + server, message);
}

void ServerClient::send_plain(Request request, std::string_view text) {
  const RequestHeader header{request};
  for (int server = 0; speaks() && server < server_count(); ++server) {
    cluster_.send(first_server_ + server, Message().add_value(header).add(text));
  }
}

void ServerClient::request_weights(int64_t step, const Write& write_request) {
  send_pieces({.request = Request::pull, .step = step}, write_request);
}

void ServerClient::take_weights(const Read& read_weights) {
  for (int server = 0; server < server_count(); ++server) {
    MessageReader reply = speaks() ? cluster_.receive(first_server_ + server) : MessageReader();
    for (int worker = 0; !proxies_.empty() && worker < host_.size(); ++worker) {
      Message own;
      proxies_[server].write_reply(worker, reply, own);
      host_.send(worker, own);
    }
    if (host_.size() > 1) reply = host_.receive(0);
    for (const Piece piece : pieces_[server]) read_weights(piece, reply);
  }
}

void ServerClient::push(const Update& update, bool finite, const Write& write_gradient) {
  send_pieces({.request = Request::push, .finite = finite ? 1 : 0, .update = update},
              write_gradient);
}

double ServerClient::take_squared_norms() {
  double sum = 0;
  for (int server = 0; cluster_.rank() == 0 && server < server_count(); ++server) {
    sum += cluster_.receive(first_server_ + server).value<double>();
  }
  return sum;
}

void ServerClient::send_clip(float factor) {
  for (int server = 0; cluster_.rank() == 0 && server < server_count(); ++server) {
    cluster_.send(first_server_ + server, Message().add_value(factor));
  }
}

void ServerClient::request_load(const fs::path& folder) {
  send_plain(Request::load, folder.native());
}

void ServerClient::request_save(const fs::path& folder) {
  send_plain(Request::save, folder.native());
}

std::vector<std::string> ServerClient::take_replies() {
  std::vector<std::string> entries;
  for (int server = 0; cluster_.rank() == 0 && server < server_count(); ++server) {
    entries.push_back(cluster_.receive(first_server_ + server).text());
  }
  return entries;
}

int64_t ServerClient::claim(const Claim& claim) {
  const RequestHeader header{Request::claim};
  cluster_.send(first_server_, Message().add_value(header).add_value(claim));
  return cluster_.receive(first_server_).value<int64_t>();
}

Staleness ServerClient::drain() {
  send_plain(Request::drain);
  Staleness seen;
  for (int server = 0; server < server_count(); ++server) {
    seen += cluster_.receive(first_server_ + server).value<Staleness>();
  }
  return seen;
}

void ServerClient::stop() { send_plain(Request::stop); }

}  // namespace disttrain
