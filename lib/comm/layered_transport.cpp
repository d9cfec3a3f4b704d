#include "comm/layered_transport.h"

#include <algorithm>
#include <set>

#include "comm/gloo_transport.h"
#include "comm/shared_memory_transport.h"
#include "core/error.h"
#include "core/range.h"

namespace disttrain {
namespace {

class LayeredTransport : public Transport {
 public:
  LayeredTransport(const Rendezvous& rendezvous, const std::string& name, int rank,
                   std::span<const int> hosts)
      : far_(connect_gloo(rendezvous, name, rank, static_cast<int>(hosts.size()))) {
    int count = 0;
    for (const int host : hosts) near_ranks_.push_back(host == hosts[rank] ? count++ : -1);
    const std::string own = fmt::format("{}/host-{}", name, hosts[rank]);
    if (count > 1) near_ = connect_shared_memory(rendezvous, own, near_ranks_[rank], count);

    // Sums have groups of their own, since they run while received messages are still in use.
    host_ = rendezvous.join(own + "/sums", near_ranks_[rank], count, Wire::shared_memory);
    const std::set<int> all(hosts.begin(), hosts.end());
    if (host_.rank() != 0) return;
    leaders_ = rendezvous.join(name + "/leaders",
                               static_cast<int>(std::distance(all.begin(), all.find(hosts[rank]))),
                               static_cast<int>(all.size()), Wire::gloo);
  }

  void send(int peer, const Message& message) override {
    near_ranks_[peer] < 0 ? far_->send(peer, message) : near_->send(near_ranks_[peer], message);
  }

  Bytes receive(int peer) override {
    return near_ranks_[peer] < 0 ? far_->receive(peer) : near_->receive(near_ranks_[peer]);
  }

  Completion start_allreduce(std::span<float> values) override {
    host_.allreduce(values);
    return [this, values, between_hosts = leaders_.start_allreduce(values)] {
      between_hosts();
      share(values);
    };
  }

  int64_t bytes_summed() const override {
    return host_.usage().bytes_sent + leaders_.usage().bytes_sent;
  }

 private:
  // From the host's first rank to its others, in pieces that stay in cache.
  void share(std::span<float> values) {
    const int64_t pieces = divide_up(std::ssize(values), 1 << 16);
    for (int64_t index = 0; index < pieces; ++index) {
      const std::span<float> piece = Range{0, std::ssize(values)}.part(index, pieces).of(values);
      if (host_.rank() != 0)
        std::ranges::copy(host_.receive(0).array<float>(std::ssize(piece)), piece.begin());
      for (int peer = 1; host_.rank() == 0 && peer < host_.size(); ++peer)
        host_.send(peer, Message().add(piece));
    }
  }

  std::unique_ptr<Transport> far_;
  std::unique_ptr<Transport> near_;
  std::vector<int> near_ranks_;  // by rank: its number on this host, or -1
  Group host_;
  Group leaders_;  // the first rank of each host; on any other, a group of one
};

}  // namespace

std::unique_ptr<Transport> connect_layered(const Rendezvous& rendezvous, const std::string& name,
                                           int rank, std::span<const int> hosts) {
  return std::make_unique<LayeredTransport>(rendezvous, name, rank, hosts);
}

}  // namespace disttrain
