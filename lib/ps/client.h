#pragma once

#include <functional>
#include <string>
#include <vector>

#include "comm/group.h"
#include "plan/plan.h"
#include "ps/protocol.h"
#include "ps/proxy.h"

namespace disttrain {

// A worker's side of the protocol. With no servers, every call does nothing.
class ServerClient {
 public:
  using Write = std::function<void(Piece, Message&)>;
  using Read = std::function<void(Piece, MessageReader&)>;

  // `host` has the workers that share a proxy; without one, just this worker.
  ServerClient(std::span<const Parameter> parameters, const Plan& plan, Group& cluster,
               Group& host);

  // A pull is asked for and then taken, so that the worker can do something else in between.
  void request_weights(int64_t step, const Write& write_request);
  void take_weights(const Read& read_weights);

  void push(const Update& update, bool finite, const Write& write_gradient);

  // After a finite push under clipping. These do nothing on any worker but the first.
  double take_squared_norms();
  void send_clip(float factor);

  // In two halves, like a pull. Worker 0 gets the replies: for a save, the entries for the
  // manifest.
  void request_load(const fs::path& folder);
  void request_save(const fs::path& folder);
  std::vector<std::string> take_replies();

  int64_t claim(const Claim& claim);
  Staleness drain();
  void stop();

 private:
  int server_count() const { return static_cast<int>(pieces_.size()); }
  bool speaks() const { return host_.rank() == 0; }
  void send_pieces(const RequestHeader& header, const Write& write);
  void send_merged(int server);
  void send_plain(Request request, std::string_view text = {});

  Group& cluster_;
  Group& host_;
  int first_server_;
  std::vector<std::vector<Piece>> pieces_;  // of each server
  std::vector<Proxy> proxies_;              // for each server, on a worker that speaks for others
};

}  // namespace disttrain
