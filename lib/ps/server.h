#pragma once

#include <memory>
#include <span>
#include <vector>

#include "comm/group.h"
#include "ps/protocol.h"
#include "store/persistence.h"

namespace disttrain {

// A synchronous parameter server: it answers one request of every worker at a time.
class Server {
 public:
  Server(std::span<const Parameter> parameters, const Plan& plan, const Origin& origin,
         Group& cluster);

  // Until the workers say stop.
  void serve();

 private:
  void pull(int worker, MessageReader& request);
  void push(std::span<MessageReader> requests, const Update& update);
  void save(const fs::path& folder);

  Group& cluster_;
  int workers_;
  Rule rule_;
  std::vector<std::unique_ptr<Holding>> holdings_;
};

}  // namespace disttrain
