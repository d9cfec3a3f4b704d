#pragma once

#include "comm/rendezvous.h"

namespace disttrain {

// Shared memory within each host, and Gloo between hosts. A sum crosses the network once a host.
std::unique_ptr<Transport> connect_layered(const Rendezvous& rendezvous, const std::string& name,
                                           int rank, std::span<const int> hosts);

}  // namespace disttrain
