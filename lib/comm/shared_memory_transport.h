#pragma once

#include <memory>
#include <string>

#include "comm/rendezvous.h"

namespace disttrain {

std::unique_ptr<Transport> connect_shared_memory(const Rendezvous& rendezvous,
                                                 const std::string& name, int rank, int size);

}  // namespace disttrain
