#include "report/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/log.h"
#include "core/text.h"

namespace disttrain {
namespace {

constexpr double terminal_interval = 0.1;
constexpr double plain_interval = 30;
constexpr const char* erase_line = "\r\x1b[K";

bool draws() {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && log::enabled(log::Level::info) &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

int64_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressLine::ProgressLine()
    : is_terminal_(draws()), next_time_(is_terminal_ ? 0 : plain_interval) {}

void ProgressLine::draw(double share, std::string_view text) {
  next_time_ = watch_.seconds() + (is_terminal_ ? terminal_interval : plain_interval);
  const std::string line = fmt::format("{:3}%  {}", static_cast<int>(100 * share), text);
  if (!is_terminal_) return log::info("{}", line);
  // A line that wrapped could not be redrawn.
  const int64_t width = terminal_width() - 1;
  const int64_t cells = std::clamp<int64_t>(width - 70, 0, 30);
  const auto done = static_cast<int64_t>(static_cast<double>(cells) * std::min(share, 1.0));
  std::fputs(fmt::format("{}{:█<{}}{:░<{}}{:.{}}", erase_line, "", done, "", cells - done, line,
                         width - cells)
                 .c_str(),
             stderr);
}

void ProgressLine::clear() {
  if (draws()) std::fputs(erase_line, stderr);
}

void ProgressBar::update(const Reading& reading) {
  const double left = line_.seconds() * static_cast<double>(last_step_ - reading.step) /
                      static_cast<double>(reading.step - first_step_);
  line_.draw(
      static_cast<double>(reading.step) / static_cast<double>(last_step_),
      fmt::format("epoch {}/{}  loss {:#.4g}  {} samples/s  {} left", reading.epoch, epochs_,
                  reading.loss, with_commas(static_cast<int64_t>(reading.samples_per_second)),
                  human_duration(left)));
}

}  // namespace disttrain
