#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <string_view>
#include <utility>

// Messages for people, on standard error. What is set here holds for the processes started later
// too.
namespace disttrain::log {

enum class Level { detail, info, warning, error };

// While one exists, messages below its level are not shown.
class Threshold {
 public:
  explicit Threshold(Level least);
  Threshold(const Threshold&) = delete;
  Threshold& operator=(const Threshold&) = delete;
  ~Threshold();

 private:
  Level before_;
};

// The variable that gives another host's process this one's threshold, as NAME=value.
std::string threshold_assignment();

// Messages of every level are also added to this file, with their times.
void copy_to(const std::filesystem::path& file);

bool enabled(Level level);
void write(Level level, std::string_view message);

// Whether standard error is a terminal that can redraw a line.
bool is_terminal();

// Plain unless that is so and NO_COLOR is unset. The colours are numbered as ANSI numbers them.
enum class Colour { red = 31, yellow = 33, cyan = 36 };
std::string paint(Colour colour, std::string_view text);

template <class... Args>
void detail(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::detail, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace disttrain::log
