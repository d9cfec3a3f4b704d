#include "train/trainer.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "train/evaluate.h"
#include "train/metrics.h"

namespace disttrain {
namespace {

int64_t steps_from(const Job& job, int64_t position) {
  return divide_up(job.train_size() - position, job.batch_size);
}

int64_t count_steps(const Job& job, const Progress& start) {
  const int64_t later_epochs = job.settings.epochs - start.epoch;
  if (later_epochs < 0) return start.step;
  return start.step + steps_from(job, start.position) + later_epochs * steps_from(job, 0);
}

// Many small batches, so that refills are rare; few large ones, so that memory stays low.
int64_t prefetch_depth(const Job& job) {
  int64_t floats = 0;
  for (const Input& input : job.graph.signature.inputs) floats += element_count(input.shape);
  const int64_t rows = divide_up(std::min(job.batch_size, job.train_size()), job.plan.workers);
  return job.graph.signature.is_graph ? 2 : std::clamp<int64_t>((1 << 18) / (floats * rows), 3, 8);
}

}  // namespace

Trainer::Trainer(const Job& job, const Origin& origin, Group& workers, Group& cluster,
                 std::function<bool()> wants_stop)
    : job_(job),
      workers_(workers),
      wants_stop_(std::move(wants_stop)),
      start_(origin.checkpoint != nullptr
                 ? Progress::from_json(origin.checkpoint->state().at("progress"))
                 : Progress{}),
      progress_(start_),
      total_steps_(count_steps(job, start_)),
      last_step_(std::min(total_steps_, job.settings.max_steps.value_or(total_steps_))),
      saved_step_(start_.step),
      engine_(job.graph, job.plan, origin, workers, cluster),
      executor_(job.graph, workers),
      prefetcher_(
          [this](int64_t index, Batch& batch) { job_.dataset->fill(request_for(index), batch); },
          prefetch_depth(job)) {
  if (workers.rank() != 0) return;
  const Json* state = origin.checkpoint != nullptr ? &origin.checkpoint->state() : nullptr;
  recorder_ = std::make_unique<Recorder>(job, state, start_, last_step_);
}

// The batch `index` steps after the start: a sum, so resuming costs the same at any position.
BatchRequest Trainer::request_for(int64_t index) const {
  int64_t epoch = start_.epoch;
  int64_t position = start_.position + index * job_.batch_size;
  if (const int64_t later = index - steps_from(job_, start_.position); later >= 0) {
    epoch += 1 + later / steps_from(job_, 0);
    position = later % steps_from(job_, 0) * job_.batch_size;
  }
  return {.positions = {position, std::min(job_.train_size(), position + job_.batch_size)},
          .random = Random(job_.settings.seed)["data"][epoch],
          .worker = workers_.rank(),
          .workers = workers_.size()};
}

void Trainer::run() {
  const bool finished = train() && score_test();
  save();
  engine_.stop_servers();
  if (!recorder_) return;
  const char* status = progress_.step >= total_steps_ ? "completed" : "stopped";
  if (finished) recorder_->export_model(progress_.step);
  recorder_->write_summary(progress_, finished ? status : "interrupted");
}

// A checkpoint is taken straight after its step, before any scoring. So there is one state for each
// step, and a resumed run scores and logs just as the uninterrupted one would.
bool Trainer::train() {
  workers_.barrier();  // so that no worker's start-up counts as another's training time
  while (true) {
    if ((is_epoch_done() || is_done()) && !score_epoch()) return false;
    if (is_done()) return true;
    if (!step()) return false;
  }
}

bool Trainer::step() {
  const Stopwatch watch;
  const int64_t batch_size = request_for(progress_.step - start_.step).positions.size();
  if (is_epoch_done()) {
    ++progress_.epoch;
    progress_.position = 0;
    progress_.tally = {};
  }
  const int64_t number = ++progress_.step;
  const Batch& batch = prefetcher_.next();
  const Pass pass{.batch = batch,
                  .parameters = engine_.fetch(batch),
                  .training = true,
                  .random = Random(job_.settings.seed)["step"][number],
                  .on_gradient = [this](int parameter) { engine_.on_gradient(parameter); }};
  const std::span<const float> outputs = executor_.forward(pass);
  output_gradient_.resize(outputs.size());
  // Every sample weighs the same in the global batch, whichever worker has it.
  const Tally tally = compute_loss(job_.graph.signature, outputs, batch.labels, output_gradient_,
                                   1 / static_cast<float>(batch_size));
  executor_.backward(output_gradient_);

  const bool save_by_time = since_save_.seconds() >= job_.settings.checkpoint.interval_seconds();
  const Vote verdict =
      engine_.commit({.tally = tally, .save = save_by_time, .stop = wants_stop_()},
                     job_.settings.optimizer->update(
                         number, job_.settings.schedule->factor(number, total_steps_)));
  if (!verdict.finite) {
    throw Error(
        "training diverged at step {}: the loss or a gradient is not finite. Try a lower "
        "optimizer.lr",
        number);
  }
  progress_.position += batch_size;
  progress_.samples += batch_size;
  progress_.tally += verdict.tally;
  progress_.seconds += watch.seconds();
  if (recorder_) recorder_->on_step(progress_);
  if (verdict.save || is_save_due()) save();
  return !verdict.stop;
}

bool Trainer::is_save_due() const {
  const CheckpointSettings& when = job_.settings.checkpoint;
  return is_done() || (when.every_steps && progress_.step % *when.every_steps == 0) ||
         (when.every_epochs && is_epoch_done() && progress_.epoch % *when.every_epochs == 0);
}

bool Trainer::score_epoch() {
  std::optional<Scores> validation;
  if (job_.dataset->size(Split::validation) > 0) {
    validation = evaluate(job_, Split::validation, engine_, executor_, workers_, wants_stop_);
    if (!validation) return false;
  }
  if (!recorder_) return true;
  recorder_->on_scores(progress_, Split::train,
                       scores_of(job_.graph.signature.task, progress_.tally));
  if (validation) recorder_->on_scores(progress_, Split::validation, *validation);
  recorder_->print_epoch(progress_);
  return true;
}

bool Trainer::score_test() {
  if (job_.dataset->size(Split::test) == 0) return true;
  const auto scores = evaluate(job_, Split::test, engine_, executor_, workers_, wants_stop_);
  if (scores && recorder_) recorder_->on_scores(progress_, Split::test, *scores);
  return scores.has_value();
}

void Trainer::save() {
  if (std::exchange(saved_step_, progress_.step) == progress_.step) return;
  if (recorder_) recorder_->begin_checkpoint(progress_.step);
  workers_.barrier();
  const RunFolder folder{job_.settings.output};
  std::vector<std::string> files =
      engine_.save(Draft::path_for(folder.history().path_for(progress_.step)));
  if (recorder_) recorder_->end_checkpoint(progress_, std::move(files));
  since_save_.lap();
}

}  // namespace disttrain
