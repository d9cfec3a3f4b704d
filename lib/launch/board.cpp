#include "launch/board.h"

#include <unistd.h>

#include <algorithm>

#include "core/error.h"

namespace disttrain {

// After it come a Failure for each rank, and then the orders.
struct Board::Header {
  int ranks;
  std::atomic<int> stop_signal;
  std::atomic<int> failures;
};

Board::Board(int ranks, std::string_view orders) : file_(anonymous_file("disttrain-board")) {
  const auto size = static_cast<int64_t>(sizeof(Header) + ranks * sizeof(Failure) + orders.size());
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

Board::Failure* Board::failures() const { return reinterpret_cast<Failure*>(&header() + 1); }

std::string_view Board::orders() const {
  return {reinterpret_cast<const char*>(failures() + header().ranks),
          std::to_address(memory_.as<const char>().end())};
}

void Board::request_stop(int signal) const {
  int none = 0;
  header().stop_signal.compare_exchange_strong(none, signal);
}

int Board::stop_signal() const { return header().stop_signal.load(); }

void Board::post_failure(int rank, std::string_view message, bool is_effect) const {
  Failure& failure = failures()[rank];
  message.copy(failure.message.data(), failure.message.size() - 1);
  failure.is_effect = is_effect;
  failure.order = ++header().failures;
}

}  // namespace disttrain
