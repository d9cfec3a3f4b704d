#pragma once

#include <sys/types.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "config/options.h"
#include "core/json.h"
#include "tests/support/files.h"

namespace disttrain::testing {

struct Outcome {
  int status;  // the exit status, or minus the signal that killed it
  std::string out;
  std::string err;
  double peak_memory;  // of the largest process, in bytes

  bool says(std::string_view text) const { return err.find(text) != std::string::npos; }
};

// The real executable, in a process group of its own, working in `folder`.
class Process {
 public:
  Process(const Words& arguments, const fs::path& folder,
          const std::function<void()>& before_exec = {},
          const char* executable = DISTTRAIN_EXECUTABLE);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { kill_all(); }

  pid_t pid() const { return pid_; }
  std::string errors_so_far() const { return read_file(logs_ / "err"); }

  // Every process of the group that has not ended, the supervisor included.
  std::vector<pid_t> living() const;

  // The process of a rank such as "worker 1", once it has started.
  pid_t rank(const std::string& name) const;

  Outcome wait();
  void kill_all();

 private:
  TempFolder logs_;
  pid_t pid_;
  bool waited_ = false;
};

// Polls, and fails the test after a minute.
void wait_until(const std::function<bool()>& condition);

// A folder with a config.json, and the runs made from it.
class Project : public TempFolder {
 public:
  explicit Project(std::string_view config) { write("config.json", config); }

  // The command line that trains into the folder `run`.
  static Words train_words(const std::string& run, const Words& overrides = {});
  static Words resume_words(const std::string& run, const Words& overrides = {});

  Outcome call(const Words& arguments) const { return Process(arguments, path()).wait(); }

  // These require success, and return the run's weights.
  Weights train(const std::string& run, const Words& overrides = {}) const;
  Weights resume(const std::string& run, const Words& overrides = {}) const;
  Weights first_weights(Words overrides = {}) const;

  Json summary(const std::string& run) const { return read_json(*this / run / "summary.json"); }
  double score(const std::string& run, const std::string& split, const std::string& name) const;

 private:
  Weights finish(const Words& arguments, const std::string& run) const;
};

// A small recommender with dropout: 8 steps an epoch, the last of them short.
extern const char* const small_ncf;

// A job that is in the middle of training, and would go on for hours.
struct Running {
  explicit Running(const Words& overrides = {}) : process(words(overrides), project.path()) {
    wait_until([&] { return fs::exists(project / "run/checkpoints/step-20"); });
  }

  static Words words(Words overrides) {
    overrides.insert(overrides.end(),
                     {"epochs=1000000", "checkpoint.every_steps=20", "checkpoint.keep=1000000"});
    return Project::train_words("run", overrides);
  }

  Project project{small_ncf};
  Process process;
};

}  // namespace disttrain::testing
