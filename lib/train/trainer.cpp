#include "train/trainer.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/log.h"
#include "core/text.h"
#include "train/evaluate.h"
#include "train/metrics.h"
#include "train/processors.h"

namespace disttrain {

Trainer::Trainer(const Job& job, const Origin& origin, const Progress& start, int64_t metrics_bytes,
                 Groups& groups, Supervision supervision)
    : job_(job),
      workers_(groups.workers),
      supervision_(std::move(supervision)),
      progress_(start),
      engine_(job.graph, job.plan, origin, groups),
      processor_(make_processor(job.settings, engine_, job.settings.precision)),
      stepper_(job, progress_, engine_, *processor_, groups),
      last_step_(std::min(stepper_.total_steps(),
                          job.settings.max_steps.value_or(stepper_.total_steps()))),
      saved_step_(progress_.step),
      timed_from_(progress_.step) {
  if (workers_.rank() == 0) {
    recorder_ = std::make_unique<Recorder>(job, metrics_bytes, progress_, last_step_);
  }
  workers_.barrier();  // so that no worker's start-up counts as another's training time
}

void Trainer::run() {
  const bool trained = train();
  save();
  model_step_ = progress_.step;
  const bool finished = trained && restore_best() && score_test();
  supervision_.enter(Phase::saving);
  if (finished && recorder_) recorder_->export_model(model_step_);
  const bool is_complete = ran_out_of_patience_ || progress_.step >= stepper_.total_steps();
  finish(!finished ? "interrupted" : is_complete ? "completed" : "stopped");
}

void Trainer::run_trial(int64_t warmup_steps) {
  Tally stretch;
  const auto train_to = [&](int64_t limit) {
    for (stretch = {}; progress_.step < limit;) {
      const Vote verdict = advance(limit);
      if (verdict.stop) return false;
      stretch += verdict.tally;
    }
    return true;
  };
  if (!train_to(warmup_steps)) return finish("interrupted");
  timed_from_ = progress_.step;
  stepper_.costs = {};
  progress_.samples = 0;
  progress_.seconds = 0;
  // The loss reached is that of the last tenth.
  if (!train_to(last_step_ - divide_up(last_step_ - warmup_steps, 10)))
    return finish("interrupted");
  if (!train_to(last_step_)) return finish("interrupted");
  if (recorder_)
    recorder_->on_scores(progress_, Split::train, scores_of(job_.graph.signature, stretch));
  finish("stopped");
}

// A checkpoint holds the state straight after its step, before anything is logged for it. So there
// is one state for each step, and a resumed run scores and logs just as the uninterrupted one
// would.
bool Trainer::train() {
  while (true) {
    if ((is_epoch_done() || is_validation_due()) && !score_and_log()) return false;
    if (is_done()) return true;

    const Vote verdict = advance(next_halt());
    if (verdict.out_of_time) last_step_ = progress_.step;
    if (verdict.save || is_save_due()) save();
    if (verdict.stop) return false;
  }
}

// The next step after which the weights are needed.
int64_t Trainer::next_halt() const {
  const Settings& settings = job_.settings;
  int64_t halt = last_step_;
  for (const auto every : {settings.checkpoint.every_steps, settings.validate.every_steps}) {
    if (every) halt = std::min(halt, round_up(progress_.step + 1, *every));
  }
  const int64_t epoch_end = progress_.step + stepper_.steps_left_in_epoch(progress_.position);
  for (const auto every :
       {settings.checkpoint.every_epochs,
        job_.dataset->size(Split::validation) > 0 ? epochs_between_validations() : std::nullopt,
        std::optional(Curves::epochs_between_weights(settings))}) {
    if (!every) continue;
    const int64_t epoch = round_up(progress_.epoch + (is_epoch_done() ? 1 : 0), *every);
    if (epoch > settings.epochs) continue;
    halt = std::min(halt, epoch_end + (epoch - progress_.epoch) * stepper_.steps_left_in_epoch(0));
  }
  return halt;
}

Vote Trainer::own_vote() const {
  return {.save = since_save_.seconds() >= job_.settings.checkpoint.interval_seconds(),
          .stop = supervision_.wants_stop(),
          .out_of_time = since_start_.seconds() >= job_.settings.max_seconds.value_or(INFINITY)};
}

Vote Trainer::advance(int64_t limit) {
  supervision_.enter(Phase::training);
  const Stopwatch watch;
  if (is_epoch_done()) {
    ++progress_.epoch;
    progress_.position = 0;
    progress_.tally = {};
  }
  const bool stale = job_.plan.traffic.is_stale();
  int64_t last = std::min(
      limit, progress_.step + (stale ? stepper_.steps_left_in_epoch(progress_.position) : 1));
  const double seconds_ahead = stepper_.seconds_ahead();
  const Vote verdict = stale ? stale_stretch(last) : stepper_.step(last, limit, own_vote());
  if (!verdict.finite) {
    // The first rank to fail ends the job, so a save that is under way finishes first.
    if (recorder_) recorder_->wait_for_checkpoint();
    workers_.barrier();
    throw Error(
        "training diverged at step {}: the loss or a gradient is not finite. Try a lower "
        "optimizer.lr{}",
        last, job_.settings.loss.scale ? " or loss.scale" : "");
  }
  const int64_t samples =
      std::min((last - progress_.step) * job_.batch_size, job_.epoch_size() - progress_.position);
  progress_.step = last;
  progress_.position += samples;
  progress_.samples += samples;
  progress_.tally += verdict.tally;
  progress_.loss_scale = stepper_.loss_scale;
  progress_.seconds += watch.seconds() + seconds_ahead - stepper_.seconds_ahead();
  if (recorder_) {
    recorder_->on_step(progress_);
    recorder_->on_commit(progress_, verdict.tally,
                         job_.settings.optimizer->lr * stepper_.rate_factor(last));
  }
  return verdict;
}

// Does the steps that the first server hands out, then drains and meets the other workers. Sets
// `last` to the step that the stretch really ended at, or else to the first that was not finite.
Vote Trainer::stale_stretch(int64_t& last) {
  const Stopwatch watch;
  Vote own;
  int64_t reached = 0;
  Staleness seen;
  while (true) {
    own += own_vote();
    int64_t number = 0;
    stepper_.charge(&StepCosts::communication, [&] {
      number = engine_.servers().claim(
          {progress_.step, last, own.save || own.stop || own.out_of_time || !own.finite ? 1 : 0});
      if (number == 0) seen = engine_.servers().drain();
    });
    if (number == 0) break;
    if (own.finite) reached = number;
    own += stepper_.step_alone(number);
    if (!recorder_) continue;
    Progress guess = progress_;
    guess.step = number;
    guess.samples += (number - progress_.step) * job_.batch_size;
    guess.seconds += watch.seconds();
    guess.tally += own.tally;
    recorder_->on_step(guess);
  }
  Vote verdict;
  int64_t first_bad = last;
  last = 0;
  for (MessageReader& message :
       workers_.allgather(Message().add_value(own).add_value(reached).add_value(seen))) {
    const auto vote = message.value<Vote>();
    const auto step = message.value<int64_t>();
    verdict += vote;
    last = std::max(last, step);
    if (!vote.finite) first_bad = std::min(first_bad, step);
    progress_.staleness += message.value<Staleness>();
  }
  if (!verdict.finite) last = first_bad;
  return verdict;
}

bool Trainer::is_save_due() const {
  const CheckpointSettings& when = job_.settings.checkpoint;
  return is_done() || (when.every_steps && progress_.step % *when.every_steps == 0) ||
         (when.every_epochs && is_epoch_done() && progress_.epoch % *when.every_epochs == 0);
}

std::optional<Scores> Trainer::score(Split split) {
  supervision_.enter(Phase::evaluating);
  if (job_.dataset->size(split) == 0) return Scores{};
  const Timeline::Span span(workers_.timeline, "evaluate");
  return evaluate(job_, split, engine_, *processor_, supervision_.wants_stop);
}

std::optional<int64_t> Trainer::epochs_between_validations() const {
  const ValidateSettings& when = job_.settings.validate;
  return when.every_steps ? when.every_epochs : when.every_epochs.value_or(1);
}

bool Trainer::is_validation_scheduled() const {
  const ValidateSettings& when = job_.settings.validate;
  if (when.every_steps && progress_.step > 0 && progress_.step % *when.every_steps == 0)
    return true;
  const std::optional<int64_t> epochs = epochs_between_validations();
  return epochs && is_epoch_done() && progress_.epoch % *epochs == 0;
}

// Saves first if this step's checkpoint will be wanted, since a checkpoint precedes its step's
// logs.
void Trainer::judge(const Scores& validation) {
  const Settings& settings = job_.settings;
  const EarlyStopping& early = settings.early_stopping;
  std::array<double, 2> chiefs{};  // the monitored value, and whether it beats every checkpoint's
  supervision_.enter(Phase::saving);  // the chief may wait for the disk
  if (recorder_) {
    const Rating rating = settings.checkpoint.rating_of(validation);
    chiefs = {rating.lower_is_better ? rating.value : -rating.value,
              settings.checkpoint.best && recorder_->beats_best(validation) ? 1.0 : 0.0};
  }
  workers_.allreduce(std::span<double>(chiefs));
  const Patience next = early.patience
                            ? progress_.patience.after(progress_.step, chiefs[0], early.min_delta)
                            : Patience{};
  // The validation at a stop is one that the uninterrupted run would not have.
  ran_out_of_patience_ =
      early.patience && next.waited >= *early.patience && is_validation_scheduled();
  if (ran_out_of_patience_) last_step_ = progress_.step;
  if (chiefs[1] > 0 || ran_out_of_patience_ ||
      (early.restores() && next.best_step == progress_.step))
    save();
  progress_.patience = next;
}

bool Trainer::score_and_log() {
  const bool validates = is_validation_due() && job_.dataset->size(Split::validation) > 0;
  const std::optional<Scores> validation = validates ? score(Split::validation) : Scores{};
  if (!validation) return false;
  if (validates) judge(*validation);
  if (!recorder_) return true;

  recorder_->on_scores(progress_, Split::train, scores_of(job_.graph.signature, progress_.tally));
  if (validates) {
    recorder_->on_scores(progress_, Split::validation, *validation);
    if (saved_step_ == progress_.step) recorder_->rate_checkpoint(saved_step_, *validation);
  }
  if (is_done() ||
      (is_epoch_done() && progress_.epoch % Curves::epochs_between_weights(job_.settings) == 0)) {
    if (StepQueue* queue = processor_->queue()) queue->copy_dense_weights_back();
    recorder_->on_weights(progress_, engine_.replica().views());
  }
  recorder_->print_scores(progress_, validates);
  if (ran_out_of_patience_)
    log::info("Stopping early: no gain in {}", counted(progress_.patience.waited, "validation"));
  return true;
}

bool Trainer::restore_best() {
  const int64_t best = progress_.patience.best_step;
  if (!job_.settings.early_stopping.restores() || best == 0 || best == progress_.step) return true;
  const CheckpointHistory history = RunFolder{job_.settings.output}.history();
  supervision_.enter(Phase::saving);
  if (recorder_) recorder_->wait_for_checkpoint();
  double sound = recorder_ && history.open(best) ? 1 : 0;
  workers_.allreduce(std::span(&sound, 1));
  if (sound == 0) {
    if (recorder_)
      log::warning("the best checkpoint, of step {}, is gone: the model is the last one", best);
    return true;
  }
  engine_.load(history.path_for(best));
  model_step_ = best;
  const std::optional<Scores> validation = score(Split::validation);
  if (validation && recorder_) recorder_->on_restored(best, *validation);
  return validation.has_value();
}

bool Trainer::score_test() {
  const std::optional<Scores> scores = score(Split::test);
  if (scores && !scores->empty() && recorder_)
    recorder_->on_scores(progress_, Split::test, *scores);
  return scores.has_value();
}

void Trainer::save() {
  if (std::exchange(saved_step_, progress_.step) == progress_.step) return;
  supervision_.enter(Phase::saving);
  const Timeline::Span span(workers_.timeline, "save");
  const Stopwatch watch;
  if (StepQueue* queue = processor_->queue()) queue->copy_all_back();
  if (recorder_) recorder_->begin_checkpoint(progress_.step);
  workers_.barrier();
  const RunFolder folder{job_.settings.output};
  std::vector<std::string> files =
      engine_.save(Draft::path_for(folder.history().path_for(progress_.step)));
  progress_.seconds_saving += watch.seconds();
  if (recorder_) recorder_->end_checkpoint(progress_, std::move(files));
  since_save_.lap();
}

void Trainer::finish(std::string_view status) {
  engine_.servers().stop();
  std::vector<StepCosts> costs;
  for (MessageReader& message : workers_.allgather(Message().add_value(stepper_.costs))) {
    costs.push_back(message.value<StepCosts>());
  }
  if (recorder_) recorder_->write_summary(progress_, status, costs, progress_.step - timed_from_);
}

}  // namespace disttrain
