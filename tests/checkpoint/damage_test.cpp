#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "tests/support/check.h"
#include "tests/support/process.h"

namespace disttrain::testing {
namespace {

TEST_CASE("damage: a bad newest checkpoint is reported and the one before is used") {
  const Project project(small_ncf);
  const Weights whole = project.train("whole", {"strategy=sharded"});
  project.train("sound", {"strategy=sharded", "max_steps=10", "checkpoint.every_steps=5"});
  const std::vector<std::function<void(const fs::path&)>> damages{
      [](const fs::path& step) { flip_byte(step / "worker-1.safetensors", 5); },
      [](const fs::path& step) { fs::resize_file(step / "worker-0.safetensors", 3000); },
      [](const fs::path& step) { fs::remove(step / "worker-1.safetensors"); },
      [](const fs::path& step) { flip_byte(step / "preprocessing.safetensors", 1); },
      [](const fs::path& step) { fs::resize_file(step / "manifest.json", 100); },
      [](const fs::path& step) { fs::remove(step / "manifest.json"); },
      [](const fs::path& step) {
        Json manifest = read_json(step / "manifest.json");
        manifest["state"]["progress"]["position"] = 0;
        write_json(step / "manifest.json", manifest);
      }};
  for (size_t index = 0; index < damages.size(); ++index) {
    const std::string run = std::to_string(index);
    fs::copy(project / "sound", project / run, fs::copy_options::recursive);
    damages[index](project / run / "checkpoints/step-10");
    const Outcome outcome = project.call(Project::resume_words(run, {"max_steps=null"}));
    check_contains(outcome.err, "the checkpoint of step 10 is damaged");
    check_contains(outcome.err, "Resuming from step 5");
    CHECK((read_weights(project / run / "model.safetensors") == whole));
    CHECK(fs::exists(project / run / "checkpoints/damaged-step-10"));
  }
}

TEST_CASE("damage: with no sound checkpoint or a newer format nothing starts and nothing changes") {
  const Project project(small_ncf);
  project.train("run", {"max_steps=3"});
  const fs::path step = project / "run/checkpoints/step-3";
  Words requeued = Project::train_words("run");
  requeued.emplace_back("--resume");
  const auto fault = [&] {
    const Outcome outcome = project.call(requeued);
    CHECK(outcome.status == 2);
    CHECK(fs::exists(step));
    CHECK(project.summary("run")["status"] == "stopped");
    return outcome.err;
  };
  flip_byte(step / "worker-0.safetensors", 1);
  check_contains(fault(), "every checkpoint in");
  write_json(step / "manifest.json", {{"format", 2}});
  check_contains(fault(), "has format 2, and this disttrain reads up to 1");
}

// A limit on file size makes write(2) fail as a full disk does, and needs no mount.
TEST_CASE("damage: a full disk names the path and leaves the last checkpoint whole") {
  const Project project(small_ncf);
  const Words wide{"model.factors=500", "cluster.transport=gloo"};
  const Weights whole = project.train("whole", wide);
  project.train("run", {wide[0], wide[1], "max_steps=4", "checkpoint.keep=1"});
  const Outcome outcome =
      Process(Project::resume_words("run", {"max_steps=8"}), project.path(), [] {
        const rlimit limit{100'000, 100'000};
        ::setrlimit(RLIMIT_FSIZE, &limit);
      }).wait();
  CHECK(outcome.status == 1);
  check_contains(outcome.err,
                 "cannot write " + (project / "run/checkpoints/.step-8.draft/worker-").string());
  CHECK(project.summary("run")["restarts"] == 0);
  CHECK(std::distance(fs::directory_iterator(project / "run/checkpoints"), {}) == 1);
  CHECK((project.resume("run", {"max_steps=null"}) == whole));
}

TEST_CASE("damage: two jobs cannot write one run") {
  const Running job;
  const Outcome second = job.project.call(Project::resume_words("run"));
  CHECK(second.status == 2);
  check_contains(second.err, "another job is writing");
}

TEST_CASE("damage: divergence stops every rank at its step and reaches no checkpoint") {
  const Project project(
      R"({"model": "linear", "dataset": {"type": "synthetic", "kind": "regression"},
    "optimizer": {"type": "sgd", "lr": 100}, "checkpoint": {"every_steps": 1}, "cluster": {"workers": 2}})");
  for (const std::string strategy :
       {R"("allreduce")", R"("ps")", R"({"type": "ps", "staleness": 2})"}) {
    fs::remove_all(project / "run");
    const Outcome outcome = project.call(Project::train_words("run", {"strategy=" + strategy}));
    const Json summary = project.summary("run");
    const int saved = summary["steps"];
    CHECK(outcome.status == 1);
    check_contains(outcome.err, "diverged at step " + std::to_string(saved + 1));
    check_contains(outcome.err, "optimizer.lr");
    CHECK(summary["restarts"] == 0);
    for (const auto& [name, values] :
         project.resume("run", {"max_steps=" + std::to_string(saved)})) {
      CHECK(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }));
    }
  }
}

// The fixture must never be written again: it stands for what users have on their disks.
TEST_CASE("format: a checkpoint of format 1 opens whole and goes on") {
  const Project project("");
  const fs::path fixture = fs::path(DISTTRAIN_SOURCE) / "tests/checkpoint/format-1";
  fs::copy(fixture, project / "run", fs::copy_options::recursive);
  const Weights saved = read_weights(fixture / "step-3.safetensors");
  const Weights later = read_weights(fixture / "step-8.safetensors");
  CHECK((project.resume("run", {"max_steps=3"}) == saved));
  CHECK(distance(project.resume("run", {"max_steps=8", "strategy=allreduce"}), later) <
        equality_tolerance * distance(saved, later));
}

}  // namespace
}  // namespace disttrain::testing
