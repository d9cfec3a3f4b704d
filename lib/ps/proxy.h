#pragma once

#include <span>
#include <vector>

#include "comm/group.h"
#include "plan/plan.h"
#include "store/gradient_sum.h"

namespace disttrain {

// Stands between a host's workers and one server: it merges their messages into one, and divides
// the reply. Each row and each dense value then crosses the network once a host.
class Proxy {
 public:
  Proxy(std::span<const Parameter> parameters, std::span<const Piece> pieces);

  // What these add to a message is valid until the next call.
  void merge_requests(std::span<MessageReader> workers, Message& request);
  void merge_gradients(std::span<MessageReader> workers, Message& gradients);
  void write_reply(int worker, MessageReader server_reply, Message& reply);

 private:
  struct Merged {
    bool is_table;
    int64_t row_count;
    int64_t width;
    RowSum sum;
    RowIndex index{};
    std::vector<std::vector<int64_t>> slots{};  // by worker: where its rows are in the reply
    std::vector<float> values{};
  };

  std::vector<Merged> pieces_;
};

}  // namespace disttrain
