#include "ps/stale_service.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace disttrain {
namespace {

// Under a bound, a step is still the sum of every worker's share, and steps apply in order: only
// the weights behind a share may be old. Without one, each push is a whole step.
class StaleService {
 public:
  StaleService(Server& server, const Plan& plan, int64_t steps_done, Group& cluster)
      : server_(server),
        traffic_(plan.traffic),
        cluster_(cluster),
        workers_(plan.workers),
        applied_(steps_done) {}

  void serve(int worker) {
    while (true) {
      MessageReader request = cluster_.receive(worker);
      const auto header = request.value<RequestHeader>();
      std::unique_lock lock(mutex_);
      switch (header.request) {
        case Request::claim: {
          const int64_t step = claim(worker, request.value<Claim>());
          cluster_.send(worker, Message().add_value(step));
          break;
        }
        case Request::pull:
          advanced_.wait(lock, [&] {
            return traffic_.asynchronous || applied_ >= header.step - 1 - traffic_.staleness;
          });
          workers_[worker].pulled_at = applied_;
          server_.pull(worker, request);
          break;
        case Request::push:
          push(worker, header, request);
          break;
        case Request::drain: {
          const Staleness seen = std::exchange(workers_[worker].seen, {});
          cluster_.send(worker, Message().add_value(seen));
          break;
        }
        case Request::save:
          if (worker == 0) server_.save(request.text());
          break;
        case Request::load:
          if (worker == 0) server_.load(request.text());
          break;
        case Request::stop:
          return;
      }
    }
  }

 private:
  struct Share {
    RequestHeader header;
    std::vector<std::byte> gradients;
  };

  struct Worker {
    int64_t claimed = 0;
    int64_t pulled_at = 0;
    Staleness seen;
    std::deque<Share> waiting;  // at most one more than the bound
  };

  int64_t claim(int worker, const Claim& claim) {
    if (claim.after != stretch_.after) {
      stretch_ = claim;
      handed_out_ = claim.after;
      for (Worker& each : workers_) each.claimed = claim.after;
    }
    // Every stretch has a step, so that `after` tells one from the next.
    if (claim.halt != 0) stretch_.last = std::max(handed_out_, claim.after + 1);
    const int64_t step = 1 + (traffic_.asynchronous ? handed_out_ : workers_[worker].claimed);
    if (step > stretch_.last) return 0;
    workers_[worker].claimed = step;
    handed_out_ = std::max(handed_out_, step);
    return step;
  }

  void push(int worker, const RequestHeader& header, MessageReader& gradients) {
    Worker& own = workers_[worker];
    const int64_t lag = applied_ + std::ssize(own.waiting) - own.pulled_at;
    own.seen += {lag, lag, 1};
    if (traffic_.asynchronous) return apply(std::span(&gradients, 1), header);

    own.waiting.push_back({header, {gradients.rest().begin(), gradients.rest().end()}});
    if (std::ranges::any_of(workers_, [](const Worker& each) { return each.waiting.empty(); }))
      return;
    RequestHeader agreed = header;
    std::vector<MessageReader> shares;
    for (const Worker& each : workers_) {
      agreed.finite &= each.waiting.front().header.finite;
      shares.emplace_back(each.waiting.front().gradients);
    }
    apply(shares, agreed);
    for (Worker& each : workers_) each.waiting.pop_front();
  }

  void apply(std::span<MessageReader> shares, const RequestHeader& header) {
    if (header.finite != 0) server_.push(shares, header.update);
    ++applied_;
    advanced_.notify_all();
  }

  Server& server_;
  Traffic traffic_;
  Group& cluster_;
  std::mutex mutex_;
  std::condition_variable advanced_;
  std::vector<Worker> workers_;
  int64_t applied_;
  Claim stretch_{-1, 0, 0};
  int64_t handed_out_ = 0;
};

}  // namespace

void serve_stale(Server& server, const Plan& plan, int64_t steps_done, Group& cluster) {
  StaleService service(server, plan, steps_done, cluster);
  std::vector<std::jthread> threads;
  for (int worker = 0; worker < plan.workers; ++worker) {
    threads.emplace_back([&service, worker] { service.serve(worker); });
  }
}

}  // namespace disttrain
