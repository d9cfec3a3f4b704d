#include "train/curves.h"

#include "train/metrics.h"
#include "train/run_folder.h"

namespace disttrain {
namespace {

MetricsFile open_progress(const RunFolder& folder, int64_t step) {
  return {folder.progress(), bytes_through(folder.progress(), step)};
}

}  // namespace

Curves::Curves(const Job& job, const Progress& start, int64_t last_step)
    : job_(job),
      last_step_(last_step),
      interval_(std::clamp<int64_t>(last_step / 500, 1, 100)),
      before_(start),
      file_(open_progress({job.settings.output}, start.step)),
      board_(RunFolder{job.settings.output}.tensorboard(), start.step) {
  before_.tally = {};
}

void Curves::on_commit(const Progress& progress, const Tally& tally, double learning_rate) {
  before_.tally += tally;
  if (progress.step / interval_ == before_.step / interval_ && progress.step < last_step_) return;
  const Scores point{
      {"batch_loss", scores_of(job_.graph.signature, before_.tally)[0].second},
      {"learning_rate", learning_rate},
      {"samples_per_second", static_cast<double>(progress.samples - before_.samples) /
                                 (progress.seconds - before_.seconds)}};
  file_.add(progress.step, progress.epoch, name_of(Split::train), point);
  board_.add_scalars(name_of(Split::train), progress.step, point);
  before_ = progress;
  before_.tally = {};
}

void Curves::on_scores(const Progress& progress, Split split, const Scores& scores) {
  board_.add_scalars(name_of(split), progress.step, scores);
}

int64_t Curves::epochs_between_weights(const Settings& settings) {
  constexpr int64_t most_histograms = 100;
  return divide_up(settings.epochs, most_histograms);
}

void Curves::on_weights(const Progress& progress, std::span<const ParameterView> weights) {
  for (size_t index = 0; index < weights.size(); ++index) {
    const Parameter& parameter = job_.graph.parameters[index];
    if (parameter.is_trained())
      board_.add_histogram(name_of(Split::train), progress.step, "weights/" + parameter.name,
                           weights[index].weights);
  }
}

}  // namespace disttrain
