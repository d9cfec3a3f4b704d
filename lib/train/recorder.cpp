#include "train/recorder.h"

#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "core/log.h"
#include "core/text.h"
#include "train/metrics.h"
#include "train/model_metadata.h"

namespace disttrain {
namespace {

// Seconds are the mean over the workers, and bytes their sum.
Json describe_costs(std::span<const StepCosts> costs, double steps) {
  const auto total = [&](double StepCosts::* part) {
    double sum = 0;
    for (const StepCosts& worker : costs) sum += worker.*part;
    return sum / steps;
  };
  const auto workers = static_cast<double>(costs.size());
  return {{"data_seconds", total(&StepCosts::data) / workers},
          {"compute_seconds", total(&StepCosts::compute) / workers},
          {"communication_seconds", total(&StepCosts::communication) / workers},
          {"update_seconds", total(&StepCosts::update) / workers},
          {"bytes", total(&StepCosts::bytes)}};
}

}  // namespace

Recorder::Recorder(const Job& job, int64_t metrics_bytes, const Progress& start, int64_t last_step)
    : job_(job),
      folder_{job.settings.output},
      metrics_(folder_.metrics(), metrics_bytes),
      curves_(job, start, last_step),
      bar_(start.step, last_step, job.settings.epochs) {}

void Recorder::on_step(const Progress& progress) {
  // A failure to publish should stop the run now, not at the next save.
  if (publishing_.valid() &&
      publishing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    wait_for_checkpoint();
  }
  if (!bar_.is_due()) return;
  bar_.update({progress.step, progress.epoch,
               scores_of(job_.graph.signature, progress.tally)[0].second,
               progress.samples_per_second()});
}

void Recorder::on_scores(const Progress& progress, Split split, const Scores& scores) {
  metrics_.add(progress.step, progress.epoch, name_of(split), scores);
  curves_.on_scores(progress, split, scores);
  latest_[split] = scores;
}

void Recorder::print_scores(const Progress& progress, bool with_validation) const {
  constexpr int64_t most_lines = 40;
  const Settings& settings = job_.settings;
  const bool is_asked_for =
      with_validation && (settings.early_stopping.patience || settings.validate.every_steps ||
                          settings.validate.every_epochs);
  const bool is_shown = is_asked_for ||
                        progress.epoch % divide_up(settings.epochs, most_lines) == 0 ||
                        progress.epoch == settings.epochs;
  const std::string total = std::to_string(settings.epochs);
  std::string line = fmt::format("epoch {:{}}/{}", progress.epoch, total.size(), total);
  if (progress.position < job_.epoch_size()) line += ", step " + with_commas(progress.step);
  for (const auto& [split, scores] : latest_) {
    if (split == Split::train || with_validation)
      line += fmt::format("   {}: {}", name_of(split), describe_scores(to_json(scores)));
  }
  log::write(is_shown ? log::Level::info : log::Level::detail, line);
}

void Recorder::on_restored(int64_t step, const Scores& validation) {
  log::info("The model is the best one, of step {}", with_commas(step));
  latest_[Split::validation] = validation;
}

void Recorder::begin_checkpoint(int64_t step) {
  wait_for_checkpoint();
  draft_ = std::make_unique<Draft>(folder_.history().path_for(step));
  make_folders(draft_->path());
}

void Recorder::end_checkpoint(const Progress& progress, std::vector<std::string> files) {
  Settings settings = job_.settings;
  settings.output.clear();  // a checkpoint belongs to whichever folder it is in
  Json state{{"progress", progress.to_json()},
             {"metrics_bytes", metrics_.size()},
             {"data_xxh3", job_.data.checksum},
             {"config", write_options(settings)}};
  for (size_t index = 0; index < job_.plan.placements.size(); ++index) {
    state["plan"][job_.graph.parameters[index].name] = job_.plan.placements[index].describe();
  }
  publishing_ = std::async(std::launch::async, [this, draft = std::move(draft_),
                                                files = std::move(files), state = std::move(state),
                                                spared = progress.patience.best_step]() mutable {
    const fs::path fitted = draft->path() / RunFolder::preprocessing_name;
    files.push_back(describe_file(fitted, job_.data.arrays->write_fitted(fitted)));
    write_manifest(draft->path(), files, state);
    if (!fs::exists(folder_.serving())) job_.write_serving(folder_.serving());
    metrics_.sync();
    std::exchange(draft, {})->publish();
    log::detail("saved     step {}", with_commas(state["progress"]["step"]));
    folder_.history().prune(job_.settings.checkpoint.keep, job_.settings.checkpoint.monitor_name(),
                            spared);
  });
}

void Recorder::wait_for_checkpoint() {
  if (publishing_.valid()) publishing_.get();
}

bool Recorder::beats_best(const Scores& validation) {
  wait_for_checkpoint();
  const Rating rating = job_.settings.checkpoint.rating_of(validation);
  const std::optional<RatedStep> best = folder_.history().best(rating.metric);
  return !best || rating.beats(best->rating);
}

// Queued behind the checkpoint's own publishing, so that training need not wait for the disk.
void Recorder::rate_checkpoint(int64_t step, const Scores& validation) {
  publishing_ = std::async(std::launch::async,
                           [this, step, before = std::move(publishing_),
                            rating = job_.settings.checkpoint.rating_of(validation)]() mutable {
                             if (before.valid()) before.get();
                             folder_.history().rate(step, rating, "trainer");
                           });
}

void Recorder::export_model(int64_t step) {
  wait_for_checkpoint();
  std::vector<std::string> names;
  for (const Parameter& parameter : job_.graph.parameters) names.push_back(parameter.name);
  Checkpoint(folder_.history().path_for(step))
      .export_tensors(names, folder_.model(),
                      describe_model(job_.graph.signature, *job_.data.arrays));
  model_step_ = step;
  const Draft fitted(folder_.preprocessing());
  job_.data.arrays->write_fitted(fitted.path());
  fitted.publish();
}

void Recorder::write_summary(const Progress& progress, std::string_view status,
                             std::span<const StepCosts> costs, int64_t timed_steps) {
  wait_for_checkpoint();
  Json summary{{"status", status},
               {"steps", progress.step},
               {"samples", progress.samples},
               {"seconds", progress.seconds},
               {"seconds_saving", progress.seconds_saving},
               {"samples_per_second", progress.samples_per_second()},
               {"restarts", job_.restarts},
               {"metrics", Json::object()}};
  if (model_step_) summary["model_step"] = *model_step_;
  for (const auto& [split, scores] : latest_) summary["metrics"][name_of(split)] = to_json(scores);
  if (const auto best = folder_.history().best(job_.settings.checkpoint.monitor_name())) {
    summary["best"] = {{"step", best->step}, {best->rating.metric, best->rating.value}};
  }
  if (const Staleness seen = progress.staleness; seen.count > 0) {
    summary["staleness"] = {
        {"max", seen.most},
        {"mean", static_cast<double>(seen.sum) / static_cast<double>(seen.count)}};
  }
  if (timed_steps > 0)
    summary["per_step"] = describe_costs(costs, static_cast<double>(timed_steps));
  for (const StepCosts& worker : costs) {
    summary["steps_by_worker"].push_back(worker.steps);
    summary["samples_by_worker"].push_back(worker.samples);
    if (timed_steps > 0)
      summary["per_step_by_worker"].push_back(
          describe_costs({&worker, 1}, static_cast<double>(timed_steps)));
  }
  write_json(folder_.summary(), summary);
}

}  // namespace disttrain
