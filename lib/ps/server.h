#pragma once

#include <memory>
#include <span>
#include <vector>

#include "comm/group.h"
#include "ps/protocol.h"
#include "store/chief_disk.h"

namespace disttrain {

// A parameter server's pieces, and what each request does to them.
class Server {
 public:
  Server(std::span<const Parameter> parameters, const Plan& plan, const Origin& origin,
         Group& cluster);

  // Until the workers say stop.
  void serve();

  void pull(int worker, MessageReader& request);
  void push(std::span<MessageReader> requests, Update update);
  void load(const fs::path& folder);
  void save(const fs::path& folder);

 private:
  // Answers one request of every client at a time.
  void serve_in_step();
  void fill(Rule rule, const RowSource& source);

  const Plan& plan_;
  Group& cluster_;
  ChiefDisk disk_;
  Rule rule_;
  int64_t first_step_;
  std::vector<std::unique_ptr<Holding>> holdings_;
};

}  // namespace disttrain
