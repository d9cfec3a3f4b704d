#include <CLI/CLI.hpp>

#include "cmd/commands.h"
#include "core/log.h"

namespace disttrain {
namespace {

class CommandLine {
 public:
  CommandLine()
      : app_("Trains a model from a JSON config, on as many workers as you like.", "disttrain") {
    app_.set_version_flag("--version", "disttrain " DISTTRAIN_VERSION);
    app_.require_subcommand(0, 1);
    set_examples(app_,
                 {"init customers.csv --label churned > churn.json",
                  "train churn.json --set output=runs/churn",
                  "predict runs/churn new.csv --keep id --output scores.csv", "train --help"});
    add_training();
    add_planning();
    add_evaluation();
    add_serving();
    add_others();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app_.exit(error);
      throw InputError("{}. See disttrain --help", error.what());
    }
    std::optional<log::Threshold> threshold;
    if (quiet_ || verbose_) threshold.emplace(quiet_ ? log::Level::warning : log::Level::detail);
    for (const auto& [command, action] : actions_) {
      if (command->parsed()) return action();
    }
    fmt::print(stderr, "{}", app_.help());
    return exit_bad_input;
  }

 private:
  static void set_examples(CLI::App& command, const Words& examples) {
    std::string text = "Examples:";
    for (const std::string& example : examples) text += "\n  disttrain " + example;
    command.footer(text);
  }

  CLI::App& add(const std::string& name, const std::string& help, const Words& examples,
                std::function<int()> action) {
    CLI::App& command = *app_.add_subcommand(name, help);
    set_examples(command, examples);
    actions_.emplace_back(&command, std::move(action));
    command.add_flag("-q,--quiet", quiet_, "Print only results, warnings and errors");
    command.add_flag("-v,--verbose", verbose_,
                     "Print every epoch, checkpoint, placement and process");
    return command;
  }

  // The config or run that the command works on.
  void add_target(CLI::App& command, const std::string& name) {
    command.add_option(name, target_.path)->required();
    command
        .add_option_function<std::string>(
            "--set", [this](const std::string& text) { target_.overrides.push_back(text); },
            "Override a key of the config; may be repeated")
        ->type_name("KEY.PATH=VALUE")
        ->trigger_on_parse();
  }

  void add_seat(CLI::App& command) {
    constexpr const char* group = "On several hosts, without a launcher";
    SeatFlags& seat = target_.seat;
    command.add_option("--nodes", seat.nodes, "How many such processes the job has")
        ->check(CLI::PositiveNumber)
        ->group(group);
    command.add_option("--node-rank", seat.node_rank, "This one's number, from 0")
        ->check(CLI::NonNegativeNumber)
        ->group(group);
    command.add_option("--coordinator", seat.coordinator, "Where node 0 listens")
        ->type_name("HOST:PORT")
        ->group(group);
  }

  void add_json(CLI::App& command) {
    command.add_option("--json", target_.json, "Also write the results here")->type_name("FILE");
  }

  CLI::Option* add_checkpoint(CLI::App& command) {
    return command
        .add_option("--checkpoint", target_.checkpoint, "By default, the run's final model")
        ->type_name("best|last|STEP");
  }

  CLI::Option* add_output(CLI::App& command, const std::string& help) {
    return command.add_option("-o,--output", target_.output, help)->type_name("FILE");
  }

  void add_training() {
    CLI::App& train =
        add("train", "Train a model",
            {"train ncf.json", "train ncf.json --set strategy=ps --set cluster.workers=4"},
            [this] { return train_command(target_, resume_); });
    add_target(train, "CONFIG");
    train.add_flag("--resume", resume_, "Go on from the output's checkpoint, if it has one");
    add_seat(train);

    CLI::App& resume =
        add("resume", "Go on with a run, on any workers and strategy",
            {"resume runs/ncf --set epochs=20"}, [this] { return resume_command(target_); });
    add_target(resume, "RUN");
    add_seat(resume);

    add("join", "What ssh runs on the other hosts", {}, join_command).group("");
  }

  void add_planning() {
    CLI::App& bench =
        add("bench", "Time the config under each strategy",
            {"bench ncf.json --strategies allreduce,ps --workers 1,2 --json bench.json"},
            [this] { return bench_command(target_, bench_, cluster_file_); });
    add_target(bench, "CONFIG");
    bench.add_option("--strategies", bench_.strategies, "By default, all")
        ->delimiter(',')
        ->allow_extra_args(false);
    bench.add_option("--workers", bench_.workers, "By default, the config's")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(1, 4096));
    bench.add_option("--repeats", bench_.repeats, "Timed runs of each")
        ->capture_default_str()
        ->check(CLI::Range(1, 1000));
    bench.add_option("--seconds", bench_.seconds, "About how long a typical run is timed")
        ->capture_default_str()
        ->check(CLI::Range(0.001, 3600.0));
    bench.add_option("--steps", bench_.steps, "Time this many steps instead")
        ->check(CLI::Range(1, 1'000'000'000));
    bench
        .add_option("--cluster", cluster_file_,
                    "Write the measured cluster here, for plan --cluster")
        ->type_name("FILE");
    add_json(bench);
    add_seat(bench);

    CLI::App& plan = add("plan", "Show where parameters would live, and what a step would cost",
                         {"plan ncf.json --cluster cluster.json"},
                         [this] { return plan_command(target_, cluster_file_); });
    add_target(plan, "CONFIG");
    plan.add_option("--cluster", cluster_file_, "Plan for the cluster that this file describes")
        ->type_name("FILE");
    add_json(plan);
  }

  void add_evaluation() {
    CLI::App& eval =
        add("eval", "Score a run's model",
            {"eval runs/churn", "eval runs/churn march.csv --by region", "eval runs/ncf --watch"},
            [this] { return eval_command(target_, eval_); });
    add_target(eval, "RUN");
    CLI::Option* input = eval.add_option("INPUT,--data", eval_.input,
                                         "Labelled data, in place of the run's own held-out part");
    eval.add_option("--by", eval_.by, "Also score each value of this column")
        ->type_name("COLUMN")
        ->needs(input);
    eval.add_option("--split", eval_.split,
                    "By default the test part; with --watch, the validation part")
        ->check(CLI::IsMember({"validation", "test"}))
        ->excludes(input);
    eval.add_flag("--watch", eval_.watch,
                  "Score every checkpoint as it appears, until the run ends")
        ->excludes(input)
        ->excludes(add_checkpoint(eval));
    add_json(eval);
  }

  void add_serving() {
    CLI::App& predict = add("predict", "Write a run's predictions for new data, as CSV",
                            {"predict runs/churn new.csv --keep id --output scores.csv",
                             "predict runs/ncf users.csv --top-k 10"},
                            [this] { return predict_command(target_, predict_); });
    add_target(predict, "RUN");
    predict.add_option("INPUT", predict_.input, "A table, images, texts, pairs or node ids")
        ->required();
    add_output(predict, "By default, standard output");
    predict.add_option("--keep", predict_.kept, "Columns to copy from the input")
        ->type_name("A,B")
        ->delimiter(',')
        ->allow_extra_args(false);
    predict.add_option("--top-k", predict_.top_k, "List each user's best unseen items")
        ->check(CLI::Range(1, 1'000'000));
    add_checkpoint(predict);

    CLI::App& save = add("export", "Write a run's model for other programs",
                         {"export runs/churn --format onnx --output churn.onnx"},
                         [this] { return export_command(target_, format_, onnx_); });
    add_target(save, "RUN");
    add_output(save, "The model's file")->required();
    save.add_option("--format", format_, "By default, as the output's suffix says")
        ->check(CLI::IsMember({"onnx", "safetensors"}));
    save.add_flag("!--no-preprocessing", onnx_.preprocesses,
                  "ONNX: take the network's own inputs, not raw values");
    save.add_flag("--external-data", onnx_.external_data,
                  "ONNX: put the weights in FILE.data, even under 2 GB");
    add_checkpoint(save);
  }

  void add_others() {
    CLI::App& report = add("report", "Write an HTML page about runs or benchmarks",
                           {"report runs/a runs/b bench.json --output compared.html"},
                           [this] { return report_command(sources_, target_.output); });
    report.add_option("RUN", sources_, "Runs' folders, or files from bench --json")->required();
    add_output(report, "The page's file")->required();

    CLI::App& init = add("init", "Print a config that trains on your data",
                         {"init customers.csv --label churned > churn.json"},
                         [this] { return init_command(target_.path, label_); });
    init.add_option("DATA", target_.path, "A file, a glob or a folder")->required();
    init.add_option("--label", label_, "The column to predict")->type_name("COLUMN");

    add("list", "Describe the models, datasets and strategies", {"list --options"}, [this] {
      return list_command(with_options_);
    }).add_flag("--options", with_options_, "Print every option, as Markdown");
    add("schema", "Print a JSON Schema of configs, for editors", {"schema > disttrain.schema.json"},
        schema_command);
  }

  CLI::App app_;
  std::vector<std::pair<const CLI::App*, std::function<int()>>> actions_;
  Target target_;
  BenchOptions bench_;
  EvalOptions eval_;
  PredictOptions predict_;
  OnnxOptions onnx_;
  Words sources_;
  std::string cluster_file_;
  std::string format_;
  std::string label_;
  bool quiet_ = false;
  bool verbose_ = false;
  bool resume_ = false;
  bool with_options_ = false;
};

}  // namespace

int run_command_line(int argc, char** argv) { return CommandLine().run(argc, argv); }

}  // namespace disttrain
