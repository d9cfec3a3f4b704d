#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace disttrain {

// A failure whose message is written for the user.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A wrong config, option or input file: exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

// A connection to another rank broke. That is an effect; the cause is on the other rank.
class PeerLost : public Error {
 public:
  using Error::Error;
};

// Throws for the system call that just failed, with errno's text after the message.
template <class Exception = Error, class... Args>
[[noreturn]] void throw_errno(fmt::format_string<Args...> format, Args&&... args) {
  const int code = errno;
  throw Exception("{}: {}", fmt::format(format, std::forward<Args>(args)...),
                  std::generic_category().message(code));
}

inline constexpr int exit_failure = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_signal_base = 128;

}  // namespace disttrain
