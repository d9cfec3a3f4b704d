#include "core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <cstdlib>
#include <memory>

namespace disttrain::log {
namespace {

constexpr const char* quiet_variable = "DISTTRAIN_QUIET";

struct Style {
  spdlog::level::level_enum level;
  std::string_view prefix;
};

Style style_of(Level level) {
  constexpr std::array<Style, 3> styles{{{spdlog::level::info, ""},
                                         {spdlog::level::warn, "warning: "},
                                         {spdlog::level::err, "error: "}}};
  return styles.at(static_cast<size_t>(level));
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("disttrain", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%v");
    if (std::getenv(quiet_variable) != nullptr) made.set_level(spdlog::level::warn);
    return made;
  }();
  return instance;
}

}  // namespace

Quiet::Quiet() : was_quiet_(!enabled(Level::info)) {
  ::setenv(quiet_variable, "1", 1);
  logger().set_level(spdlog::level::warn);
}

Quiet::~Quiet() {
  if (was_quiet_) return;
  ::unsetenv(quiet_variable);
  logger().set_level(spdlog::level::info);
}

bool enabled(Level level) { return logger().should_log(style_of(level).level); }

void write(Level level, std::string_view message) {
  const Style style = style_of(level);
  logger().log(style.level, "{}{}", style.prefix, message);
}

}  // namespace disttrain::log
