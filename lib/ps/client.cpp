#include "ps/client.h"

namespace disttrain {

ServerClient::ServerClient(const Plan& plan, Group& cluster)
    : cluster_(cluster), first_server_(plan.workers) {
  for (int server = 0; server < plan.servers; ++server)
    pieces_.push_back(plan.server_pieces(server));
}

void ServerClient::send(const RequestHeader& header, const Write& write, std::string_view text) {
  for (int server = 0; server < std::ssize(pieces_); ++server) {
    Message message;
    message.add_value(header);
    if (write) {
      for (const Piece piece : pieces_[server]) write(piece, message);
    }
    if (!text.empty()) message.add(text);
    cluster_.send(first_server_ + server, message);
  }
}

void ServerClient::request_weights(const Write& write_request) {
  send({Request::pull}, write_request);
}

void ServerClient::take_weights(const Read& read_weights) {
  for (int server = 0; server < std::ssize(pieces_); ++server) {
    MessageReader reply = cluster_.receive(first_server_ + server);
    for (const Piece piece : pieces_[server]) read_weights(piece, reply);
  }
}

void ServerClient::push(const Update& update, bool finite, const Write& write_gradient) {
  send({Request::push, finite ? 1 : 0, update}, write_gradient);
}

void ServerClient::request_save(const fs::path& folder) {
  send({Request::save}, {}, folder.native());
}

std::vector<std::string> ServerClient::take_saved() {
  std::vector<std::string> entries;
  for (int server = 0; cluster_.rank() == 0 && server < std::ssize(pieces_); ++server) {
    entries.push_back(cluster_.receive(first_server_ + server).text());
  }
  return entries;
}

void ServerClient::stop() { send({Request::stop}, {}); }

}  // namespace disttrain
