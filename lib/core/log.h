#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

// Messages for people, on standard error.
namespace disttrain::log {

enum class Level { info, warning, error };

// Messages below `level` are dropped from here on.
void set_level(Level level);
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
