#include "train/recorder.h"

#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "core/log.h"

namespace disttrain {

Recorder::Recorder(const Job& job, const Json* state, const Progress& start, int64_t last_step)
    : job_(job),
      folder_{job.settings.output},
      metrics_(folder_.metrics(), state != nullptr ? state->at("metrics_bytes").get<int64_t>() : 0),
      bar_(start.step, last_step, job.settings.epochs) {}

void Recorder::on_step(const Progress& progress) {
  // A failure to publish should stop the run now, not at the next save.
  if (publishing_.valid() &&
      publishing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    wait_for_checkpoint();
  }
  bar_.update({progress.step, progress.epoch,
               progress.tally.loss / static_cast<double>(progress.tally.count),
               progress.samples_per_second()});
}

void Recorder::on_scores(const Progress& progress, Split split, const Scores& scores) {
  metrics_.add(progress.step, progress.epoch, name_of(split), scores);
  latest_[split] = scores;
}

void Recorder::print_epoch(const Progress& progress) const {
  constexpr int64_t most_lines = 40;
  const int64_t epochs = job_.settings.epochs;
  if (progress.epoch % divide_up(epochs, most_lines) != 0 && progress.epoch != epochs) return;
  const std::string total = std::to_string(epochs);
  std::string line = fmt::format("epoch {:{}}/{}", progress.epoch, total.size(), total);
  for (const auto& [split, scores] : latest_) {
    line += fmt::format("   {}: {}", name_of(split), describe_scores(to_json(scores)));
  }
  ProgressBar::clear();
  log::info("{}", line);
}

void Recorder::begin_checkpoint(int64_t step) {
  wait_for_checkpoint();
  draft_ = std::make_unique<Draft>(folder_.history().path_for(step));
  make_folders(draft_->path());
}

void Recorder::end_checkpoint(const Progress& progress, std::vector<std::string> files) {
  Settings settings = job_.settings;
  Json state{{"progress", progress.to_json()},
             {"metrics_bytes", metrics_.size()},
             {"data_xxh3", job_.data.checksum},
             {"config", write_options(settings)}};
  publishing_ =
      std::async(std::launch::async, [this, draft = std::move(draft_), files = std::move(files),
                                      state = std::move(state)]() mutable {
        const fs::path fitted = draft->path() / RunFolder::preprocessing_name;
        files.push_back(describe_file(fitted, job_.arrays->write_fitted(fitted)));
        write_manifest(draft->path(), files, state);
        metrics_.sync();
        std::exchange(draft, {})->publish();
        folder_.history().prune(job_.settings.checkpoint.keep);
      });
}

void Recorder::wait_for_checkpoint() {
  if (publishing_.valid()) publishing_.get();
}

void Recorder::export_model(int64_t step) {
  wait_for_checkpoint();
  std::vector<std::string> names;
  for (const Parameter& parameter : job_.graph.parameters) names.push_back(parameter.name);
  Checkpoint(folder_.history().path_for(step)).export_tensors(names, folder_.model());
  const Draft fitted(folder_.preprocessing());
  job_.arrays->write_fitted(fitted.path());
  fitted.publish();
}

void Recorder::write_summary(const Progress& progress, std::string_view status) {
  wait_for_checkpoint();
  Json metrics = Json::object();
  for (const auto& [split, scores] : latest_) metrics[name_of(split)] = to_json(scores);
  write_json(folder_.summary(), {{"status", status},
                                 {"steps", progress.step},
                                 {"samples", progress.samples},
                                 {"seconds", progress.seconds},
                                 {"samples_per_second", progress.samples_per_second()},
                                 {"restarts", 0},
                                 {"metrics", metrics}});
}

}  // namespace disttrain
