#include "gpu/cuda/nccl_link.h"

#include <nccl.h>

#include <cstdlib>

#include "core/error.h"
#include "gpu/cuda/fork.h"

namespace disttrain::gpu {
namespace {

void check(ncclResult_t status) {
  if (status == ncclRemoteError)
    throw PeerLost("lost the connection to another rank: {}", ::ncclGetLastError(nullptr));
  if (status != ncclSuccess)
    throw Error("NCCL failed: {}. {}", ::ncclGetErrorString(status), ::ncclGetLastError(nullptr));
}

// All traffic runs on one stream of its own, so every rank has it in one order.
class NcclLink : public Link {
 public:
  NcclLink(c10::cuda::CUDAStream compute, Group& workers)
      : Link(workers),
        compute_(compute),
        traffic_(c10::cuda::getStreamFromPool(/*isHighPriority=*/true, compute.device_index())) {
    ncclUniqueId id{};
    if (workers.rank() == 0) check(::ncclGetUniqueId(&id));
    id = workers.allgather(Message().add_value(id))[0].value<ncclUniqueId>();
    check(::ncclCommInitRank(&ranks_, workers.size(), id, workers.rank()));
  }

  ~NcclLink() override { ::ncclCommAbort(ranks_); }

  bool can_be_recorded() const override { return true; }

  Completion start_sum(std::span<float> values) override { return start_sum(values, ncclFloat32); }
  void sum(std::span<double> values) override { start_sum(values, ncclFloat64)(); }

  void spread(std::span<const Part> parts) override {
    fork(compute_, traffic_, [&] {
      check(::ncclGroupStart());
      for (const auto& [bytes, owner] : parts) {
        if (bytes.empty()) continue;
        check(::ncclBroadcast(bytes.data(), bytes.data(), bytes.size(), ncclUint8, owner, ranks_,
                              traffic_));
      }
      check(::ncclGroupEnd());
    })();
  }

 private:
  template <class T>
  Completion start_sum(std::span<T> values, ncclDataType_t type) {
    return fork(compute_, traffic_, [&] {
      check(::ncclAllReduce(values.data(), values.data(), values.size(), type, ncclSum, ranks_,
                            traffic_));
    });
  }

  c10::cuda::CUDAStream compute_;
  c10::cuda::CUDAStream traffic_;
  ncclComm_t ranks_ = nullptr;
};

}  // namespace

std::unique_ptr<Link> link_by_nccl(c10::cuda::CUDAStream stream, Group& workers,
                                   bool is_on_one_host) {
  // Left to itself, NCCL listens on the host's outer interface.
  if (is_on_one_host) ::setenv("NCCL_SOCKET_IFNAME", "=lo", /*overwrite=*/0);
  return std::make_unique<NcclLink>(stream, workers);
}

}  // namespace disttrain::gpu
