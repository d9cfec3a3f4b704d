#pragma once

#include "comm/address.h"
#include "store/persistence.h"
#include "train/job.h"

// What the supervisor tells a rank, and what the rank makes of it.
namespace disttrain {

// What every rank of an attempt needs to know. `checkpoint` is empty for a fresh start.
Json common_orders(const Job& job, const fs::path& checkpoint, const Endpoint& rendezvous);

// With what is one node's own, as text for its ranks.
std::string node_orders(Json orders, const Job& job, const std::string& address);

Job job_from(const Json& orders, Catalogues catalogues);
Origin origin_of(const Job& job, const Json& orders, int rank);

}  // namespace disttrain
