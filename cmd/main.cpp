#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <optional>

#include "cmd/commands.h"
#include "core/log.h"
#include "launch/rank.h"

namespace disttrain {
namespace {

constexpr const char* examples = R"(Examples:
  disttrain train configs/quickstart.json
  disttrain init customers.csv --label churned > churn.json
  disttrain train ncf.json --set strategy=ps --set cluster.workers=4
  disttrain resume runs/ncf --set epochs=20
  disttrain bench ncf.json --strategies allreduce,ps --workers 1,2
  disttrain eval runs/ncf --watch)";

CLI::App* add_command(CLI::App& app, const std::string& name, const std::string& help,
                      const std::string& target_name, Target& target) {
  CLI::App* command = app.add_subcommand(name, help);
  command->add_option(target_name, target.path)->required();
  command
      ->add_option_function<std::string>(
          "--set", [&target](const std::string& text) { target.overrides.push_back(text); },
          "Override a key of the config; may be repeated")
      ->type_name("KEY.PATH=VALUE")
      ->trigger_on_parse();
  command->add_flag("-q,--quiet", target.quiet, "Print only results, warnings and errors");
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Trains a model from a JSON config, on as many workers as you like.", "disttrain");
  app.set_version_flag("--version", "disttrain " DISTTRAIN_VERSION);
  app.footer(examples);
  app.require_subcommand(0, 1);

  Target target;
  bool resume = false;
  bool with_options = false;
  CLI::App* train = add_command(app, "train", "Train a model", "CONFIG", target);
  train->add_flag("--resume", resume, "Go on from the output's checkpoint, if it has one");
  CLI::App* go_on =
      add_command(app, "resume", "Go on with a run, on any workers and strategy", "RUN", target);
  BenchOptions timing;
  CLI::App* bench =
      add_command(app, "bench", "Time the config under each strategy", "CONFIG", target);
  bench->add_option("--strategies", timing.strategies, "By default, all")
      ->delimiter(',')
      ->allow_extra_args(false);
  bench->add_option("--workers", timing.workers, "By default, the config's")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 4096));
  bench->add_option("--repeats", timing.repeats, "Timed runs of each")
      ->capture_default_str()
      ->check(CLI::Range(1, 1000));
  bench->add_option("--seconds", timing.seconds, "About how long a typical run is timed")
      ->capture_default_str()
      ->check(CLI::Range(0.001, 3600.0));
  bench->add_option("--steps", timing.steps, "Time this many steps instead")
      ->check(CLI::Range(1, 1'000'000'000));
  std::string cluster_file;
  bench
      ->add_option("--cluster", cluster_file, "Write the measured cluster here, for plan --cluster")
      ->type_name("FILE");

  for (CLI::App* command : {train, go_on, bench}) {
    constexpr const char* group = "On several hosts, without a launcher";
    command->add_option("--nodes", target.seat.nodes, "How many such processes the job has")
        ->check(CLI::PositiveNumber)
        ->group(group);
    command->add_option("--node-rank", target.seat.node_rank, "This one's number, from 0")
        ->check(CLI::NonNegativeNumber)
        ->group(group);
    command->add_option("--coordinator", target.seat.coordinator, "Where node 0 listens")
        ->type_name("HOST:PORT")
        ->group(group);
  }
  const CLI::App* join = app.add_subcommand("join", "What ssh runs on the other hosts")->group("");

  CLI::App* plan =
      add_command(app, "plan", "Show where parameters would live, and what a step would cost",
                  "CONFIG", target);
  plan->add_option("--cluster", cluster_file, "Plan for the cluster that this file describes")
      ->type_name("FILE");
  std::string split;
  bool watch = false;
  CLI::App* eval = add_command(app, "eval", "Score a run's model", "RUN", target);
  eval->add_option("--split", split, "By default the test part; with --watch, the validation part")
      ->check(CLI::IsMember({"validation", "test"}));
  eval->add_flag("--watch", watch, "Score every checkpoint as it appears, until the run ends");
  for (CLI::App* command : {bench, plan, eval}) {
    command->add_option("--json", target.json, "Also write the results here")->type_name("FILE");
  }
  std::string label;
  CLI::App* init = app.add_subcommand("init", "Print a config that trains on your data");
  init->add_option("DATA", target.path, "A file, a glob or a folder")->required();
  init->add_option("--label", label, "The column to predict")->type_name("COLUMN");

  CLI::App* list = app.add_subcommand("list", "Describe the models, datasets and strategies");
  list->add_flag("--options", with_options, "Print every option, as Markdown");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw InputError("{}. See disttrain --help", error.what());
  }
  std::optional<log::Quiet> quiet;
  if (target.quiet) quiet.emplace();
  if (train->parsed()) return train_command(target, resume);
  if (go_on->parsed()) return resume_command(target);
  if (bench->parsed()) return bench_command(target, timing, cluster_file);
  if (join->parsed()) return join_command();
  if (plan->parsed()) return plan_command(target, cluster_file);
  if (eval->parsed()) return eval_command(target, split, watch);
  if (init->parsed()) return init_command(target.path, label);
  if (list->parsed()) return list_command(with_options);
  fmt::print(stderr, "{}", app.help());
  return exit_bad_input;
}

// Until a supervisor takes the signals over, there is nothing to save.
void exit_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) {
    std::signal(signal, [](int number) { std::_Exit(exit_signal_base + number); });
  }
}

int run_and_report(int argc, char** argv) {
  exit_on_signals();
  try {
    return run(argc, argv);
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
