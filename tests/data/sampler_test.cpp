#include "data/sampler.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <stdexcept>

#include "data/prefetcher.h"

namespace disttrain::testing {
namespace {

TEST_CASE("sampler: an epoch has each sample once and in one order for any worker count") {
  for (const int64_t size : {1, 2, 3, 17, 64, 1000, 4097}) {
    const auto epoch = [&](int workers, int64_t number) {
      std::vector<int64_t> order;
      std::vector<int64_t> share;
      for (int64_t start = 0; start < size; start += 7) {
        for (int worker = 0; worker < workers; ++worker) {
          const BatchRequest request{
              Split::train, {start, std::min(size, start + 7)}, Random(number), worker, workers};
          request.samples_at(request.share(), size, share);
          order.insert(order.end(), share.begin(), share.end());
        }
      }
      return order;
    };
    std::vector<int64_t> order = epoch(1, 1);
    CHECK(order == epoch(3, 1));
    CHECK(order == epoch(9, 1));
    CHECK((size < 17 || order != epoch(1, 2)));
    std::vector<int64_t> all(size);
    std::iota(all.begin(), all.end(), 0);
    std::ranges::sort(order);
    CHECK(order == all);
  }
}

TEST_CASE("sampler: every sample is as likely at a position") {
  constexpr int64_t size = 37;
  std::vector<int> counts(size);
  std::vector<int64_t> first;
  for (int seed = 0; seed < 1000 * size; ++seed) {
    Permutation(size, Random(seed)).take({0, 1}, first);
    ++counts[first[0]];
  }
  CHECK(std::ranges::min(counts) > 870);
  CHECK(std::ranges::max(counts) < 1130);
}

TEST_CASE("prefetcher: batches come in order and then the failure") {
  Prefetcher prefetcher(
      [](int64_t index, std::vector<Batch>& passes) {
        if (index == 500) throw std::runtime_error("unreadable");
        passes.resize(1);
        passes[0].samples = {index};
      },
      3);
  for (int64_t index = 0; index < 500; ++index) CHECK(prefetcher.next()[0].samples[0] == index);
  CHECK_THROWS_WITH(prefetcher.next(), "unreadable");
}

TEST_CASE("sampler: a shuffle in blocks has each sample once and keeps to a window at a time") {
  for (const auto& [size, window] :
       {std::pair<int64_t, int64_t>{100'003, 5000}, {1000, 999}, {300, 0}, {70'000, 20'000}}) {
    std::vector<int64_t> order;
    std::vector<int64_t> pieces;
    std::vector<int64_t> piece;
    const BatchRequest request{.random = Random(size)};
    request.samples_at({0, size}, size, order, window);
    for (int64_t start = 0; start < size; start += 777) {
      request.samples_at({start, std::min(size, start + 777)}, size, piece, window);
      pieces.insert(pieces.end(), piece.begin(), piece.end());
    }
    CHECK((pieces == order));
    if (window == 5000) {
      std::set<int64_t> pages;
      for (const int64_t sample : std::span(order).first(4000)) pages.insert(sample / 40);
      CHECK(pages.size() <= 128);
      CHECK(*pages.rbegin() - *pages.begin() > 2000);
    }
    std::ranges::sort(order);
    CHECK(std::ranges::equal(order, std::views::iota(int64_t{0}, size)));
  }
}

}  // namespace
}  // namespace disttrain::testing
