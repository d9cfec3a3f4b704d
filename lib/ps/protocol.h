#pragma once

#include <cstdint>

#include "optim/rule.h"

// Workers and servers form a group of their own: the workers first, then the servers. Every client
// sends every request but a claim to every server, even with nothing in it. A request is a header
// and then:
//
//   pull   a request for each of the server's pieces; the reply has their weights
//   push   a gradient for each of the server's pieces; no reply. But under clipping, worker 0
//          gets the squared norm of their sum, and answers with the factor to apply
//   save   a folder's path; worker 0 gets the shard's entry for the manifest, the others nothing
//   load   a checkpoint's path, to take weights from; worker 0 gets an empty reply
//   stop   nothing
//
// And when workers do not wait for one another:
//
//   claim  a Claim, to the first server alone; the reply is a step to do, or 0 for "drain now"
//   drain  nothing; the reply, a Staleness, says that this worker's pushes have all arrived
namespace disttrain {

enum class Request : int32_t { pull, push, save, stop, claim, drain, load };

struct RequestHeader {
  Request request;
  int32_t finite = 1;  // push: a step is applied only if every worker's gradients are
  int64_t step = 0;    // pull: the step that the weights are for; 0 for evaluation
  Update update{};     // push
};

// Steps are handed out in stretches, after each of which all workers drain and meet.
struct Claim {
  int64_t after;  // the step at which the stretch began
  int64_t last;   // of the stretch
  int64_t halt;   // if not 0, the stretch ends as soon as it can
};

// By how many updates the weights behind each gradient were out of date when it was applied.
struct Staleness {
  int64_t most = 0;
  int64_t sum = 0;
  int64_t count = 0;

  Staleness& operator+=(const Staleness& other) {
    most = other.most > most ? other.most : most;
    sum += other.sum;
    count += other.count;
    return *this;
  }
};

}  // namespace disttrain
