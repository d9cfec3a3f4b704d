#include "core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <memory>

namespace disttrain::log {
namespace {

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
    return made;
  }();
  return instance;
}

}  // namespace

void set_level(Level level) { logger().set_level(style_of(level).level); }

bool enabled(Level level) { return logger().should_log(style_of(level).level); }

void write(Level level, std::string_view message) {
  const Style style = style_of(level);
  logger().log(style.level, "{}{}", style.prefix, message);
}

}  // namespace disttrain::log
