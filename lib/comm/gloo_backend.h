#pragma once

#include <string>
#include <torch/csrc/distributed/c10d/Backend.hpp>

#include "comm/rendezvous.h"

namespace disttrain {

// A ProcessGroupGloo behind its base class, so that no other file needs Gloo's declarations.
c10::intrusive_ptr<c10d::Backend> make_gloo_backend(const Rendezvous& rendezvous,
                                                    const std::string& name, int rank, int size);

}  // namespace disttrain
