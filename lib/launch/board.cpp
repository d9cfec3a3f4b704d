#include "launch/board.h"

#include <unistd.h>

#include <algorithm>

#include "core/error.h"

namespace disttrain {

// After it come a Slot for each rank, and then the orders.
struct alignas(Board::Slot) Board::Header {
  int ranks;
  std::atomic<int> stop_signal;
  std::atomic<int> failures;
};

Board::Board(int ranks, std::string_view orders) : file_(anonymous_file("disttrain-board")) {
  const auto size = static_cast<int64_t>(sizeof(Header) + ranks * sizeof(Slot) + orders.size());
  if (::ftruncate(file_.get(), size) != 0) throw_errno("cannot make shared memory");
  memory_ = Mapping::of_file(file_, 0, size, true);
  header().ranks = ranks;
  std::ranges::copy(orders, memory_.as<char>().last(orders.size()).begin());
}

Board::Board(Descriptor inherited) : file_(std::move(inherited)) {
  const int64_t size = ::lseek(file_.get(), 0, SEEK_END);
  if (size < int64_t{sizeof(Header)}) throw InputError("ranks are started by disttrain itself");
  memory_ = Mapping::of_file(file_, 0, size, true);
}

Board::Header& Board::header() const { return memory_.as<Header>().front(); }

Board::Slot& Board::slot(int rank) const { return reinterpret_cast<Slot*>(&header() + 1)[rank]; }

std::string_view Board::orders() const {
  return {reinterpret_cast<const char*>(&slot(header().ranks)),
          std::to_address(memory_.as<const char>().end())};
}

void Board::request_stop(int signal) const {
  int none = 0;
  header().stop_signal.compare_exchange_strong(none, signal);
}

int Board::stop_signal() const { return header().stop_signal.load(); }

void Board::post_failure(int rank, std::string_view message, bool is_effect) const {
  Slot& own = slot(rank);
  message.copy(own.failure.data(), own.failure.size() - 1);
  own.failure_is_effect = is_effect;
  own.failure_order = ++header().failures;
}

}  // namespace disttrain
