#pragma once

#include <string>

#include "train/job.h"

namespace disttrain {

// What every rank needs to know, as text. `checkpoint` is empty for a fresh start.
std::string orders_for(const Job& job, const fs::path& checkpoint, int rendezvous_port);

// The whole life of a rank. No exception may be caught around it: a failure is posted on the board
// from where it was thrown, before unwinding can free what other threads still use.
[[noreturn]] void run_rank(bool is_server, int index, int board_descriptor, Catalogues catalogues);

}  // namespace disttrain
