#include "core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/environment.h"

namespace disttrain::log {
namespace {

constexpr const char* threshold_variable = "DISTTRAIN_LOG_LEVEL";
constexpr const char* file_variable = "DISTTRAIN_LOG_FILE";

struct Loggers {
  spdlog::logger screen{"screen", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  spdlog::logger file{"file"};
  Level least = Level::info;

  Loggers() {
    screen.set_pattern("%v");
    if (const std::string given = environment_variable(threshold_variable); !given.empty())
      least = static_cast<Level>(std::clamp(given[0] - '0', 0, 3));
    open(environment_variable(file_variable));
  }

  // A log that cannot be written must not end a run.
  void open(const std::string& path) {
    file.sinks().clear();
    try {
      if (!path.empty())
        file.sinks().push_back(std::make_shared<spdlog::sinks::basic_file_sink_mt>(path));
    } catch (const spdlog::spdlog_ex& error) {
      screen.info("warning: {}", error.what());
    }
    file.set_pattern("%Y-%m-%d %T.%e %v");
    file.flush_on(spdlog::level::info);
    file.set_error_handler([](const std::string& /*message*/) {});
  }
};

Loggers& loggers() {
  static Loggers instance;
  return instance;
}

Level set_threshold(Level least) {
  const Level before = std::exchange(loggers().least, least);
  ::setenv(threshold_variable, std::to_string(static_cast<int>(least)).c_str(), 1);
  return before;
}

}  // namespace

Threshold::Threshold(Level least) : before_(set_threshold(least)) {}
Threshold::~Threshold() { set_threshold(before_); }

std::string threshold_assignment() {
  return fmt::format("{}={}", threshold_variable, static_cast<int>(loggers().least));
}

void copy_to(const std::filesystem::path& file) {
  loggers().open(file);
  ::setenv(file_variable, file.c_str(), 1);
}

bool enabled(Level level) { return level >= loggers().least; }

void write(Level level, std::string_view message) {
  const std::string_view prefix = level == Level::error     ? "error: "
                                  : level == Level::warning ? "warning: "
                                                            : "";
  loggers().file.info("{}{}", prefix, message);
  if (!enabled(level)) return;
  loggers().screen.info("{}{}{}", is_terminal() ? "\r\x1b[K" : "",
                        paint(level == Level::error ? Colour::red : Colour::yellow, prefix),
                        message);
}

bool is_terminal() {
  return ::isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb";
}

std::string paint(Colour colour, std::string_view text) {
  if (text.empty() || !is_terminal() || !environment_variable("NO_COLOR").empty())
    return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

}  // namespace disttrain::log
