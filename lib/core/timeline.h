#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "core/stopwatch.h"

namespace disttrain {

// What one rank did when, from any of its threads, until there are `most_events`.
class Timeline {
 public:
  static constexpr size_t most_events = 50'000;

  struct Event {
    std::array<char, 24> name;
    double start;  // seconds since the timeline was made
    double end;
    int64_t thread;
    int64_t step;  // 0 for none
  };

  // Records its own lifetime, if there is a timeline.
  class Span {
   public:
    Span(Timeline* timeline, const char* name, int64_t step = 0)
        : timeline_(timeline),
          name_(name),
          step_(step),
          start_(timeline != nullptr ? timeline->watch_.seconds() : 0) {}
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span() {
      if (timeline_ != nullptr) timeline_->add(name_, start_, step_);
    }

   private:
    Timeline* timeline_;
    const char* name_;
    int64_t step_;
    double start_;
  };

  Timeline() { events_.reserve(most_events); }

  std::span<const Event> events() const { return events_; }

 private:
  void add(const char* name, double start, int64_t step);

  Stopwatch watch_;
  std::mutex mutex_;
  std::vector<Event> events_;
};

}  // namespace disttrain
