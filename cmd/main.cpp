#include <csignal>
#include <cstdlib>

#include "cmd/commands.h"
#include "core/log.h"
#include "launch/rank.h"

namespace disttrain {
namespace {

// Until a supervisor takes the signals over, there is nothing to save.
void exit_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) {
    std::signal(signal, [](int number) { std::_Exit(exit_signal_base + number); });
  }
}

int run_and_report(int argc, char** argv) {
  exit_on_signals();
  try {
    return run_command_line(argc, argv);
  } catch (const InputError& error) {
    log::write(log::Level::error, error.what());
    return exit_bad_input;
  } catch (const std::bad_alloc&) {
    log::write(log::Level::error, "out of memory");
  } catch (const std::exception& error) {
    log::write(log::Level::error, error.what());
  }
  return exit_failure;
}

}  // namespace
}  // namespace disttrain

// NOLINTNEXTLINE(bugprone-exception-escape): a rank's terminate handler reports them.
int main(int argc, char** argv) {
  using namespace disttrain;
  // A closed pipe must not end a run, and a file size limit should be an error with a name.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (argc == 7 && std::string_view(argv[1]) == "rank") {
    run_rank(
        {argv[2], std::stoi(argv[3]), std::stoi(argv[4]), std::stoi(argv[5]), std::stoi(argv[6])},
        catalogues());
  }
  return run_and_report(argc, argv);
}
