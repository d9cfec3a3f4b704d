#include "tests/support/process.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "core/stopwatch.h"

namespace disttrain::testing {
namespace {

// Empty if the process has gone.
std::string process_file(const std::string& pid, const char* name) {
  std::ostringstream text;
  text << std::ifstream(fs::path("/proc") / pid / name).rdbuf();
  return text.str();
}

Words with_overrides(Words words, const Words& overrides) {
  for (const std::string& assignment : overrides) words.insert(words.end(), {"--set", assignment});
  return words;
}

}  // namespace

const char* const small_ncf = R"({
  "model": {"type": "ncf", "layers": [16, 8, 4], "dropout": 0.2},
  "dataset": {"type": "synthetic", "kind": "ratings", "users": 31, "items": 157, "samples": 400,
              "validation": 0.5},
  "optimizer": {"type": "adam", "lr": 0.01, "eps": 1e-3},
  "schedule": {"type": "constant", "warmup_steps": 3},
  "batch_size": 128, "epochs": 3, "cluster": {"workers": 2}})";

Process::Process(const Words& arguments, const fs::path& folder,
                 const std::function<void()>& before_exec, const char* executable) {
  const File out(logs_ / "out", O_WRONLY | O_CREAT | O_APPEND);
  const File err(logs_ / "err", O_WRONLY | O_CREAT | O_APPEND);
  std::vector<const char*> argv{executable};
  for (const std::string& word : arguments) argv.push_back(word.c_str());
  argv.push_back(nullptr);
  pid_ = ::fork();
  if (pid_ == 0) {
    ::setpgid(0, 0);
    ::dup2(out.descriptor().get(), STDOUT_FILENO);
    ::dup2(err.descriptor().get(), STDERR_FILENO);
    if (before_exec) before_exec();
    if (::chdir(folder.c_str()) == 0) ::execv(argv[0], const_cast<char**>(argv.data()));
    ::_exit(127);
  }
  ::setpgid(pid_, pid_);
}

void Process::kill_all() {
  if (std::exchange(waited_, true)) return;
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

std::vector<pid_t> Process::living() const {
  std::vector<pid_t> found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (std::isdigit(name[0]) == 0) continue;
    const std::string stat = process_file(name, "stat");  // pid (name) state parent group
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    pid_t group = 0;
    if (fields >> state >> parent >> group && group == pid_ && state != 'Z') {
      found.push_back(std::stoi(name));
    }
  }
  return found;
}

pid_t Process::rank(const std::string& name) const {
  pid_t found = 0;
  wait_until([&] {
    for (const pid_t pid : living()) {
      std::string command = process_file(std::to_string(pid), "cmdline");
      std::ranges::replace(command, '\0', ' ');
      if (command.starts_with("disttrain rank " + name + " ")) found = pid;
    }
    return found != 0;
  });
  return found;
}

Outcome Process::wait() {
  int status = 0;
  rusage usage{};
  ::wait4(pid_, &status, 0, &usage);
  waited_ = true;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_file(logs_ / "out"),
          errors_so_far(), 1024 * static_cast<double>(usage.ru_maxrss)};
}

void wait_until(const std::function<bool()>& condition) {
  for (const Stopwatch watch; !condition();) {
    if (watch.seconds() > 60) FAIL("waited a minute in vain");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

Words Project::train_words(const std::string& run, const Words& overrides) {
  return with_overrides({"train", "config.json", "--set", "output=" + run}, overrides);
}

Words Project::resume_words(const std::string& run, const Words& overrides) {
  return with_overrides({"resume", run}, overrides);
}

Weights Project::finish(const Words& arguments, const std::string& run) const {
  const Outcome outcome = call(arguments);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return read_weights(*this / run / "model.safetensors");
}

Weights Project::train(const std::string& run, const Words& overrides) const {
  return finish(train_words(run, overrides), run);
}

Weights Project::resume(const std::string& run, const Words& overrides) const {
  return finish(resume_words(run, overrides), run);
}

Weights Project::first_weights(Words overrides) const {
  overrides.insert(overrides.end(), {"optimizer.lr=1e-30", "max_steps=1", "cluster.workers=1"});
  return train("first", overrides);
}

double Project::score(const std::string& run, const std::string& split,
                      const std::string& name) const {
  return summary(run).at("metrics").at(split).at(name);
}

}  // namespace disttrain::testing
