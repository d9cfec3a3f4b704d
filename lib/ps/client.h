#pragma once

#include <functional>
#include <string>
#include <vector>

#include "comm/group.h"
#include "plan/plan.h"
#include "ps/protocol.h"

namespace disttrain {

// A worker's side of the protocol. With no servers, every call does nothing.
class ServerClient {
 public:
  using Write = std::function<void(Piece, Message&)>;
  using Read = std::function<void(Piece, MessageReader&)>;

  ServerClient(const Plan& plan, Group& cluster);

  // A pull is asked for and then taken, so that the worker can do something else in between.
  void request_weights(const Write& write_request);
  void take_weights(const Read& read_weights);

  void push(const Update& update, bool finite, const Write& write_gradient);

  // Likewise in two halves. Worker 0 gets the servers' entries for the manifest.
  void request_save(const fs::path& folder);
  std::vector<std::string> take_saved();

  void stop();

 private:
  void send(const RequestHeader& header, const Write& write, std::string_view text = {});

  Group& cluster_;
  int first_server_;
  std::vector<std::vector<Piece>> pieces_;  // of each server
};

}  // namespace disttrain
