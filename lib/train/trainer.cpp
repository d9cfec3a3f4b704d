#include "train/trainer.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "train/evaluate.h"
#include "train/metrics.h"

namespace disttrain {

Trainer::Trainer(const Job& job, const Origin& origin, Groups& groups, Supervision supervision)
    : job_(job),
      workers_(groups.workers),
      supervision_(std::move(supervision)),
      progress_(origin.checkpoint != nullptr ? Progress::of(*origin.checkpoint) : Progress{}),
      engine_(job.graph, job.plan, origin, groups),
      executor_(job.graph, workers_, job.plan.traffic.local_batch_norm ? alone_ : workers_),
      stepper_(job, progress_, engine_, executor_, groups),
      last_step_(std::min(stepper_.total_steps(),
                          job.settings.max_steps.value_or(stepper_.total_steps()))),
      saved_step_(progress_.step),
      timed_from_(progress_.step) {
  if (workers_.rank() == 0) {
    recorder_ = std::make_unique<Recorder>(job, origin.checkpoint, progress_, last_step_);
  }
  workers_.barrier();  // so that no worker's start-up counts as another's training time
}

void Trainer::run() {
  const bool finished = train() && score_test();
  save();
  supervision_.enter(Phase::saving);
  if (finished && recorder_) recorder_->export_model(progress_.step);
  const char* status = progress_.step >= stepper_.total_steps() ? "completed" : "stopped";
  finish(finished ? status : "interrupted");
}

void Trainer::run_trial(int64_t warmup_steps) {
  const auto train_to = [&](int64_t limit) {
    while (progress_.step < limit) {
      if (advance(limit).stop) return false;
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
  progress_.tally = {};
  if (!train_to(last_step_)) return finish("interrupted");
  if (recorder_)
    recorder_->on_scores(progress_, Split::train,
                         scores_of(job_.graph.signature.task, progress_.tally));
  finish("stopped");
}

// A checkpoint holds the state straight after its step, before anything is logged for it. So there
// is one state for each step, and a resumed run scores and logs just as the uninterrupted one
// would.
bool Trainer::train() {
  while (true) {
    if ((is_epoch_done() || is_done()) && !score_epoch()) return false;
    if (is_done()) return true;
    const int64_t every = job_.settings.checkpoint.every_steps.value_or(last_step_);
    const Vote verdict = advance(std::min(last_step_, round_up(progress_.step + 1, every)));
    if (verdict.save || is_save_due()) save();
    if (verdict.stop) return false;
  }
}

Vote Trainer::own_vote() const {
  return {.save = since_save_.seconds() >= job_.settings.checkpoint.interval_seconds(),
          .stop = supervision_.wants_stop()};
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
  const Vote verdict = stale ? stale_stretch(last) : stepper_.step(last, own_vote());
  if (!verdict.finite) {
    // The first rank to fail ends the job, so a save that is under way finishes first.
    if (recorder_) recorder_->wait_for_checkpoint();
    workers_.barrier();
    throw Error(
        "training diverged at step {}: the loss or a gradient is not finite. Try a lower "
        "optimizer.lr",
        last);
  }
  const int64_t samples =
      std::min((last - progress_.step) * job_.batch_size, job_.train_size() - progress_.position);
  progress_.step = last;
  progress_.position += samples;
  progress_.samples += samples;
  progress_.tally += verdict.tally;
  progress_.seconds += watch.seconds();
  if (recorder_) recorder_->on_step(progress_);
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
          {progress_.step, last, own.save || own.stop || !own.finite ? 1 : 0});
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
  return evaluate(job_, split, engine_, executor_, workers_, supervision_.wants_stop);
}

bool Trainer::score_epoch() {
  const std::optional<Scores> validation = score(Split::validation);
  if (!validation) return false;
  if (job_.settings.checkpoint.best) {
    double improved = recorder_ && recorder_->beats_best(*validation) ? 1 : 0;
    workers_.allreduce(std::span(&improved, 1));
    if (improved > 0) save();
  }
  if (!recorder_) return true;
  recorder_->on_scores(progress_, Split::train,
                       scores_of(job_.graph.signature.task, progress_.tally));
  if (!validation->empty()) {
    recorder_->on_scores(progress_, Split::validation, *validation);
    if (saved_step_ == progress_.step) recorder_->rate_checkpoint(saved_step_, *validation);
  }
  recorder_->print_epoch(progress_);
  return true;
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
  const Stopwatch watch;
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
