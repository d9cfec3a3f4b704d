#include "report/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "core/log.h"
#include "core/text.h"

namespace disttrain {
namespace {

constexpr double terminal_interval = 0.1;
constexpr double plain_interval = 30;
constexpr const char* erase_line = "\r\x1b[K";

bool draws() { return log::is_terminal() && log::enabled(log::Level::info); }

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
  const std::string bar =
      log::paint(log::Colour::cyan, fmt::format("{:█<{}}{:░<{}}", "", done, "", cells - done));
  std::fputs(fmt::format("{}{}{:.{}}", erase_line, bar, line, width - cells).c_str(), stderr);
}

void ProgressLine::clear() {
  if (draws()) std::fputs(erase_line, stderr);
}

void ProgressCount::advance(int64_t total) {
  const double share = static_cast<double>(++done_) / static_cast<double>(pieces_);
  if (!line_.is_due() || line_.seconds() < 1) return;  // quick work needs no bar amid its results
  line_.draw(share, fmt::format("{}  {} left", counted(total, noun_),
                                human_duration(line_.seconds() * (1 / share - 1))));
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
