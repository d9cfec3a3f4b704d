#include "launch/remote_shell.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "comm/channel.h"
#include "core/log.h"
#include "core/text.h"
#include "launch/arguments.h"
#include "report/progress_bar.h"

namespace disttrain {
namespace {

// Nothing here weakens ssh's checks: batch mode makes it fail where it would have asked.
Words ssh_command(const HostSettings& host, const ClusterSettings& cluster) {
  Words words = cluster.ssh;
  words.insert(words.end(),
               {"-T", "-o", "BatchMode=yes", "-o",
                fmt::format("ConnectTimeout={:.0f}", std::min(cluster.timeout_seconds, 30.0))});
  if (!host.user.empty()) words.insert(words.end(), {"-l", host.user});
  if (host.port) words.insert(words.end(), {"-p", std::to_string(*host.port)});
  if (!host.identity_file.empty()) words.insert(words.end(), {"-i", host.identity_file});

  std::string remote = "exec env";
  remote += " " + log::threshold_assignment();
  for (const auto& [name, value] : host.environment)
    remote += " " + shell_word(fmt::format("{}={}", name, value));
  remote += " " +
            shell_word(host.executable.empty() ? fs::canonical("/proc/self/exe").string()
                                               : host.executable) +
            " join";
  words.insert(words.end(), {"--", host.address, remote});
  return words;
}

std::array<Descriptor, 2> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// Until the pipe closes; or until asked to stop, since ssh may leave a connection sharer behind.
void relay_lines(const Descriptor& from, const std::string& tag, const std::stop_token& stop) {
  std::string text;
  std::array<char, 4096> block{};
  for (pollfd wanted{from.get(), POLLIN, 0};
       ::poll(&wanted, 1, 100) > 0 || !stop.stop_requested();) {
    if (wanted.revents == 0) continue;
    const ssize_t count = ::read(from.get(), block.data(), block.size());
    if (count <= 0) return;
    text.append(block.data(), count);
    for (size_t end = text.find('\n'); end != std::string::npos;
         end = text.erase(0, end + 1).find('\n')) {
      ProgressLine::clear();
      // Not fmt::print, which would throw if standard error has closed.
      std::fputs(fmt::format("{} {}\n", tag, trim(std::string_view(text).substr(0, end))).c_str(),
                 stderr);
    }
  }
}

}  // namespace

RemoteShell::RemoteShell(const HostSettings& host, const ClusterSettings& cluster,
                         const Seat& seat) {
  const Arguments command(ssh_command(host, cluster));
  const auto input = make_pipe();
  auto output = make_pipe();
  const std::string orders = Json{
      {"node", seat.node},
      {"nodes", seat.nodes},
      {"job", seat.job},
      {"coordinator",
       seat.coordinator.text()}}.dump();
  if (::write(input[1].get(), orders.data(), orders.size()) < 0) throw_errno("cannot write to ssh");

  pid_ = ::fork();
  if (pid_ < 0) throw_errno("cannot start ssh");
  if (pid_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::setsid();  // Ctrl-C must leave the connection up while the job saves
    ::dup2(input[0].get(), STDIN_FILENO);
    ::dup2(output[1].get(), STDOUT_FILENO);
    ::dup2(output[1].get(), STDERR_FILENO);
    ::execvp(command.pointers()[0], command.pointers());
    constexpr std::string_view complaint = "cannot run the command of cluster.ssh\n";
    std::ignore = ::write(STDERR_FILENO, complaint.data(), complaint.size());
    ::_exit(127);
  }
  relay_ = start_quiet_thread([from = std::make_shared<Descriptor>(std::move(output[0])),
                               tag = fmt::format("[node {} {}]", seat.node, host.address)](
                                  const std::stop_token& stop) { relay_lines(*from, tag, stop); });
}

RemoteShell::~RemoteShell() {
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool RemoteShell::has_ended() const {
  siginfo_t ended{};
  return ::waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
}

Seat read_remote_seat() {
  std::string text;
  for (char c = 0; text.size() < 4096 && ::read(STDIN_FILENO, &c, 1) == 1;) text += c;
  const Json given = parse_json(text, "`join` is for disttrain's own use, and its input");
  return {.launcher = "ssh",
          .node = given.at("node"),
          .nodes = given.at("nodes"),
          .coordinator = Endpoint::parse(given.at("coordinator")),
          .job = given.at("job")};
}

}  // namespace disttrain
