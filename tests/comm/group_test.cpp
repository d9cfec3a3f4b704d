#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "core/random.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

// The one suite, on every transport and several sizes.
void on_each_group(const std::function<void(Group&)>& body) {
  for (const Wire wire : {Wire::gloo, Wire::shared_memory}) {
    for (const int size : {1, 2, 3}) run_ranks(size, wire, body);
  }
}

std::vector<float> values_of(int rank, int64_t count) {
  std::vector<float> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = Random(rank)[i].normal();
  return values;
}

TEST_CASE("group: allreduce sums and gives every rank the same bits") {
  on_each_group([](Group& group) {
    for (const int64_t count : {0, 1, 1000, 40'001, 300'007}) {
      std::vector<float> values = values_of(group.rank(), count);
      group.allreduce(std::span(values));
      std::vector<float> error = values;
      for (int rank = 0; rank < group.size(); ++rank) {
        std::ranges::transform(error, values_of(rank, count), error.begin(), std::minus());
      }
      CHECK(std::ranges::all_of(error, [](float e) { return std::abs(e) < 1e-5; }));
      for (MessageReader& other : group.allgather(Message().add(values))) {
        CHECK(std::ranges::equal(other.array<float>(), values));
      }
    }
  });
}

TEST_CASE("group: small sums run in rank order whoever arrives first") {
  on_each_group([](Group& group) {
    const std::vector<double> terms{1e17, 1, -1e17};
    std::this_thread::sleep_for(std::chrono::milliseconds(group.rank() == 1 ? 30 : 0));
    double value = terms[group.rank()];
    group.allreduce(std::span(&value, 1));
    CHECK(value == std::accumulate(terms.begin(), terms.begin() + group.size(), 0.0));
  });
}

TEST_CASE("group: exchange delivers messages that grow and shrink and vanish") {
  on_each_group([](Group& group) {
    for (int round = 0; round < 60; ++round) {
      const auto payload = [&](int from, int to) {
        const Random random = Random(round)[from][to];
        return std::string(random.below(int64_t{1} << random[0].below(21)),
                           static_cast<char>(random.bits()));
      };
      std::vector<std::string> texts(group.size());
      std::vector<Message> outgoing(group.size());
      for (int peer = 0; peer < group.size(); ++peer) {
        texts[peer] = payload(group.rank(), peer);
        outgoing[peer].add(texts[peer]).add_value(round);
      }
      std::vector<MessageReader> incoming = group.exchange(outgoing);
      for (int peer = 0; peer < group.size(); ++peer) {
        CHECK((incoming[peer].text() == payload(peer, group.rank())));
        CHECK(incoming[peer].value<int>() == round);
      }
    }
  });
}

TEST_CASE("group: other traffic may pass while sums are under way") {
  on_each_group([](Group& group) {
    std::vector<float> first(100'000, 1);
    std::vector<float> second(7, 2);
    const Completion first_done = group.start_allreduce(first);
    const Completion second_done = group.start_allreduce(second);
    group.barrier();
    first_done();
    second_done();
    CHECK(std::ranges::count(first, group.size()) == first.size());
    CHECK(std::ranges::count(second, 2 * group.size()) == second.size());
  });
}

TEST_CASE("group: a sender far ahead of its receiver loses nothing") {
  on_each_group([](Group& group) {
    for (int index = 0; index < 50 && group.size() > 1; ++index) {
      if (group.rank() == 0) group.send(1, Message().add_value(index));
      if (group.rank() != 1) continue;
      MessageReader message = group.receive(0);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      CHECK(message.value<int>() == index);
    }
  });
}

TEST_CASE("group: it counts the bytes that leave and not those to itself") {
  on_each_group([](Group& group) {
    const std::vector<float> values(100);
    group.allgather(Message().add(values));
    CHECK(group.usage().bytes_sent == 408 * (group.size() - 1));
    CHECK(group.usage().bytes_received == 408 * (group.size() - 1));
  });
}

TEST_CASE("group: shared regions are seen by every rank") {
  run_ranks(3, Wire::shared_memory, [](Group& group) {
    const auto regions = group.share(group.rank() * 3'000'000L);
    std::ranges::fill(regions[group.rank()], static_cast<std::byte>(group.rank()));
    group.barrier();
    CHECK(regions[0].empty());
    CHECK(std::ranges::count(regions[1], std::byte{1}) == 3'000'000);
    CHECK(std::ranges::count(regions[2], std::byte{2}) == 6'000'000);
  });
}

TEST_CASE("group: a message of the wrong size is refused") {
  const std::vector<float> three(3);
  Group alone;
  CHECK_THROWS(alone.allgather(Message().add(three))[0].array<float>(4));
  CHECK_THROWS(alone.allgather(Message().add(three))[0].array<double>());
  CHECK_THROWS(alone.allgather({})[0].array<float>());
  const std::vector<int64_t> lying{1000, 0};
  CHECK_THROWS(MessageReader(std::as_bytes(std::span(lying))).array<char>());
}

}  // namespace
}  // namespace disttrain::testing
