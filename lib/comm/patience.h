#pragma once

#include <chrono>
#include <exception>
#include <string_view>

#include "core/error.h"

namespace disttrain {

// A Gloo wait that times out closes its whole group, so waits are all but endless and finding
// failures is the supervisor's job. c10d passes milliseconds as an int, which holds 24 days.
inline constexpr std::chrono::hours patience{24 * 20};

// Runs a call into c10d, whose failures mean that the other side has gone.
template <class Call>
auto over_the_wire(const Call& call) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    throw PeerLost("lost the connection to another rank: {}",
                   message.substr(0, message.find('\n')));
  }
}

}  // namespace disttrain
