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

ProgressBar::ProgressBar(int64_t first_step, int64_t last_step, int64_t epochs)
    : first_step_(first_step),
      last_step_(last_step),
      epochs_(epochs),
      is_terminal_(draws()),
      next_time_(is_terminal_ ? 0 : plain_interval) {}

void ProgressBar::update(const Reading& reading) {
  const double now = watch_.seconds();
  if (now < next_time_) return;
  next_time_ = now + (is_terminal_ ? terminal_interval : plain_interval);
  const double left = now * static_cast<double>(last_step_ - reading.step) /
                      static_cast<double>(reading.step - first_step_);
  const std::string text = fmt::format(
      "{:3}%  epoch {}/{}  loss {:#.4g}  {} samples/s  {} left", 100 * reading.step / last_step_,
      reading.epoch, epochs_, reading.loss,
      with_commas(static_cast<int64_t>(reading.samples_per_second)), human_duration(left));
  if (!is_terminal_) return log::info("{}", text);
  // A line that wrapped could not be redrawn.
  const int64_t width = terminal_width() - 1;
  const int64_t cells = std::clamp<int64_t>(width - 70, 0, 30);
  const int64_t done = cells * reading.step / last_step_;
  std::fputs(fmt::format("{}{:█<{}}{:░<{}}{:.{}}", erase_line, "", done, "", cells - done, text,
                         width - cells)
                 .c_str(),
             stderr);
}

void ProgressBar::clear() {
  if (draws()) std::fputs(erase_line, stderr);
}

}  // namespace disttrain
