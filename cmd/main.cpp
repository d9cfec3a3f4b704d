#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>

#include "cmd/commands.h"
#include "core/log.h"
#include "launch/rank.h"

namespace disttrain {
namespace {

constexpr const char* quiet_variable = "DISTTRAIN_QUIET";

constexpr const char* examples = R"(Examples:
  disttrain train configs/quickstart.json
  disttrain train ncf.json --set strategy=ps --set cluster.workers=4
  disttrain resume runs/ncf --set epochs=20)";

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
  // Through the environment, so that the ranks hear of it too.
  command->add_flag_callback(
      "-q,--quiet", [] { ::setenv(quiet_variable, "1", 1); },
      "Print only results, warnings and errors");
  return command;
}

void apply_quiet() {
  if (std::getenv(quiet_variable) != nullptr) log::set_level(log::Level::warning);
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
  const CLI::App* go_on =
      add_command(app, "resume", "Go on with a run, on any workers and strategy", "RUN", target);
  CLI::App* list = app.add_subcommand("list", "Describe the models, datasets and strategies");
  list->add_flag("--options", with_options, "Print every option, as Markdown");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw InputError("{}. See disttrain --help", error.what());
  }
  apply_quiet();
  if (train->parsed()) return train_command(target, resume);
  if (go_on->parsed()) return resume_command(target);
  if (list->parsed()) return list_command(with_options);
  fmt::print(stderr, "{}", app.help());
  return exit_bad_input;
}

int run_and_report(int argc, char** argv) {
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
  if (argc == 5 && std::string_view(argv[1]) == "rank") {  // rank ROLE INDEX BOARD
    apply_quiet();
    run_rank(std::string_view(argv[2]) == "server", std::stoi(argv[3]), std::stoi(argv[4]),
             catalogues());
  }
  return run_and_report(argc, argv);
}
