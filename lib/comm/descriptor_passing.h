#pragma once

#include <functional>
#include <string>

#include "core/file.h"

// Hands an open file to other processes of the same user, which need not be related to this one.
namespace disttrain {

// Tells `announce` an address, and returns when `takers` processes have fetched the file from it.
void offer_descriptor(const Descriptor& file, int takers,
                      const std::function<void(const std::string&)>& announce);

Descriptor fetch_descriptor(const std::string& address);

}  // namespace disttrain
