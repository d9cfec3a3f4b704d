#pragma once

#include <string>

#include "train/job.h"

namespace disttrain {

struct Orders {
  fs::path checkpoint;  // empty for a fresh start
  int rendezvous_port;
  int64_t trial_warmup = 0;  // above 0 for a trial, which neither scores nor saves
};

// All that a rank needs to know, as text.
std::string write_orders(const Job& job, const Orders& orders);

// The whole life of a rank, whose role is "worker", "server" or "evaluator". No exception may be
// caught around it: a failure is posted on the board from where it was thrown, before unwinding can
// free what other threads still use.
[[noreturn]] void run_rank(std::string_view role, int index, int board_descriptor,
                           Catalogues catalogues);

}  // namespace disttrain
