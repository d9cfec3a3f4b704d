#include "comm/gloo_backend.h"

#include <sched.h>

#include <future>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include "comm/patience.h"

namespace disttrain {
namespace {

// Gloo's socket thread spins when it finds a connection locked. If it has just pre-empted the
// lock's holder on the same core, it spins for a whole time slice, and every operation takes
// milliseconds. A SCHED_BATCH thread does not pre-empt on waking; it inherits that from here.
std::shared_ptr<gloo::transport::Device> make_device(const std::string& address) {
  const auto make = [&] {
    const sched_param priority{};
    ::sched_setscheduler(0, SCHED_BATCH, &priority);
    return c10d::ProcessGroupGloo::createDeviceForHostname(address);
  };
  return std::async(std::launch::async, make).get();
}

}  // namespace

c10::intrusive_ptr<c10d::Backend> make_gloo_backend(const Rendezvous& rendezvous,
                                                    const std::string& name, int rank, int size) {
  auto options = c10d::ProcessGroupGloo::Options::create(patience);
  options->devices = {make_device(rendezvous.own_address())};
  options->threads = 1;
  const auto store = c10::make_intrusive<c10d::PrefixStore>(
      name, c10::intrusive_ptr<c10d::Store>::reclaim_copy(&rendezvous.store()));
  return c10::make_intrusive<c10d::ProcessGroupGloo>(store, rank, size, options);
}

}  // namespace disttrain
