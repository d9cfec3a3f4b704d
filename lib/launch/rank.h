#pragma once

#include "train/job.h"

namespace disttrain {

struct RankArguments {
  std::string
      role;  // worker, server or evaluator; or the evaluator's two halves, librarian and scorer
  int index;
  int threads;
  int board_descriptor;
  int slot;
};

// The whole life of a rank. No exception may be caught around it: a failure is posted on the board
// from where it was thrown, before unwinding can free what other threads still use.
[[noreturn]] void run_rank(const RankArguments& arguments, Catalogues catalogues);

}  // namespace disttrain
