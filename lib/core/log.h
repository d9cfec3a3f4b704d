#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

// Messages for people, on standard error.
namespace disttrain::log {

enum class Level { info, warning, error };

// While one exists, info messages are dropped, here and in the processes started meanwhile.
class Quiet {
 public:
  Quiet();
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;
  ~Quiet();

 private:
  bool was_quiet_;
};

bool enabled(Level level);
void write(Level level, std::string_view message);

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace disttrain::log
