#pragma once

#include <cstdint>

#include "optim/rule.h"

// Workers and servers form a group of their own: the workers first, then the servers. Every worker
// sends every request to every server, even with nothing in it. A request is a header and then:
//
//   pull  a request for each of the server's pieces; the reply has their weights
//   push  a gradient for each of the server's pieces; no reply
//   save  a folder's path; worker 0 gets the shard's entry for the manifest, the others nothing
//   stop  nothing
namespace disttrain {

enum class Request : int32_t { pull, push, save, stop };

struct RequestHeader {
  Request request;
  int32_t finite = 1;  // push: a step is applied only if every worker's gradients are
  Update update{};     // push
};

}  // namespace disttrain
