#include "train/stepper.h"

#include <algorithm>
#include <cmath>

namespace disttrain {
namespace {

// Many small batches, so that refills are rare; few large ones, so that memory stays low.
int64_t prefetch_depth(const Job& job) {
  int64_t floats = 0;
  for (const Input& input : job.graph.signature.inputs) floats += element_count(input.shape);
  const int64_t rows = divide_up(job.batch_size, job.plan.workers);
  return job.graph.signature.is_whole_graph()
             ? 2
             : std::clamp<int64_t>((1 << 18) / (floats * rows), 3, 8);
}

void weigh_by_class(std::span<const float> class_weights, Batch& batch) {
  if (class_weights.empty()) return;
  batch.weights.resize(batch.labels.size(), 1);
  for (size_t row = 0; row < batch.labels.size(); ++row) {
    if (!std::isnan(batch.labels[row]))
      batch.weights[row] *= class_weights[static_cast<size_t>(batch.labels[row])];
  }
}

}  // namespace

Stepper::Stepper(const Job& job, const Progress& start, Engine& engine, Processor& processor,
                 Groups& groups)
    : loss_scale(start.loss_scale),
      job_(job),
      start_(start),
      total_steps_(job.settings.epochs < start.epoch
                       ? start.step
                       : start.step + steps_left_in_epoch(start.position) +
                             (job.settings.epochs - start.epoch) * steps_left_in_epoch(0)),
      engine_(engine),
      processor_(processor),
      groups_(groups) {
  prefetch_from(start.step + 1);
}

void Stepper::prefetch_from(int64_t number) {
  prefetcher_.reset();
  prefetcher_ = std::make_unique<Prefetcher>(
      [this, number](int64_t index, std::vector<Batch>& passes) { fill(number + index, passes); },
      prefetch_depth(job_));
}

int64_t Stepper::steps_left_in_epoch(int64_t position) const {
  return divide_up(std::max<int64_t>(0, job_.epoch_size() - position), job_.batch_size);
}

// Arithmetic alone, so resuming costs the same at any position.
BatchRequest Stepper::request_for(int64_t number) const {
  const int64_t index = number - 1 - start_.step;
  int64_t epoch = start_.epoch;
  int64_t position = start_.position + index * job_.batch_size;
  if (const int64_t later = index - steps_left_in_epoch(start_.position); later >= 0) {
    epoch += 1 + later / steps_left_in_epoch(0);
    position = later % steps_left_in_epoch(0) * job_.batch_size;
  }
  const int64_t size = std::min(job_.batch_size, job_.epoch_size() - position);
  if (job_.settings.steps_per_epoch) {  // epochs are then stretches of one stream of full batches
    const int64_t batches =
        (epoch - 1) * *job_.settings.steps_per_epoch + position / job_.batch_size;
    const int64_t per_pass = job_.train_size() / job_.batch_size;
    epoch = 1 + batches / per_pass;
    position = batches % per_pass * job_.batch_size;
  }
  const bool whole = job_.plan.traffic.asynchronous;
  return {.positions = {position, position + size},
          .random = Random(job_.settings.seed)["data"][epoch],
          .worker = whole ? 0 : groups_.workers.rank(),
          .workers = whole ? 1 : groups_.workers.size(),
          .leaves_pictures = processor_.takes_pictures()};
}

// The global batch is cut into passes before it is shared out, so a pass is the same on any
// cluster.
void Stepper::fill(int64_t number, std::vector<Batch>& passes) const {
  BatchRequest request = request_for(number);
  const Range positions = request.positions;
  passes.resize(std::min(job_.settings.accumulation_steps, positions.size()));
  for (int64_t pass = 0; pass < std::ssize(passes); ++pass) {
    request.positions = positions.part(pass, std::ssize(passes));
    passes[pass].weights.clear();
    job_.dataset->fill(request, passes[pass]);
    weigh_by_class(job_.class_weights, passes[pass]);
  }
}

std::span<const Batch> Stepper::take_batches(int64_t number) {
  std::span<const Batch> passes;
  charge(&StepCosts::data, [&] {
    const Timeline::Span span(timeline(), "data");
    if (job_.plan.traffic.asynchronous) fill(number, claimed_);
    passes = job_.plan.traffic.asynchronous ? claimed_ : prefetcher_->next();
    if (processor_.queue() == nullptr) engine_.fetch(passes, number);
  });
  return passes;
}

StepTerms Stepper::terms_for(int64_t number) const {
  const Settings& settings = job_.settings;
  StepTerms terms{.random = Random(settings.seed)["step"][number],
                  .batch_size = request_for(number).positions.size(),
                  .smoothing = static_cast<float>(settings.loss.label_smoothing)};
  if (settings.precision == Precision::fp16)
    terms.loss_scale = static_cast<float>(settings.loss.scale.value_or(loss_scale.at(number)));
  return terms;
}

// A step that overflowed is then taken again, so no batch is lost.
bool Stepper::lower_loss_scale(int64_t number) {
  return job_.settings.precision == Precision::fp16 && !job_.settings.loss.scale &&
         loss_scale.lower(number);
}

Tally Stepper::compute_gradients(int64_t number) {
  const std::span<const Batch> passes = take_batches(number);
  StepOutcome outcome;
  charge(&StepCosts::compute, [&] {
    do {
      outcome = processor_.compute_gradients(passes, terms_for(number));
    } while (outcome.overflowed && lower_loss_scale(number));
  });
  if (outcome.overflowed) outcome.tally.loss = NAN;
  ++costs.steps;
  costs.samples += outcome.tally.count;
  return outcome.tally;
}

// The workers wait for their devices and vote only at the end, a few times a second.
void Stepper::run_queued(Range steps, const Vote& vote) {
  constexpr double seconds_between_votes = 0.25;
  const Stopwatch watch;
  StepQueue& queue = *processor_.queue();
  for (int64_t number = steps.begin; number < steps.end; ++number) {
    const Timeline::Span whole(timeline(), "step", number);
    const std::span<const Batch> passes = take_batches(number);
    charge(&StepCosts::compute, [&] { queue.add(passes, terms_for(number), update_for(number)); });
  }
  std::vector<StepOutcome> own;
  std::vector<MessageReader> all;
  charge(&StepCosts::compute, [&] {
    const Timeline::Span span(timeline(), "device");
    own = queue.collect();
    pace_ = watch.seconds() / static_cast<double>(steps.size());
    all = groups_.workers.allgather(Message().add_value(vote).add_value(pace_).add(own));
  });
  Vote wishes;
  double slowest = 0;
  verdicts_.resize(own.size());
  for (MessageReader& worker : all) {
    wishes += worker.value<Vote>();
    slowest = std::max(slowest, worker.value<double>());
    for (size_t index = 0; const StepOutcome& each : worker.array<StepOutcome>(steps.size()))
      verdicts_[index++] += {each.tally, !each.overflowed && std::isfinite(each.tally.loss)};
  }
  queued_at_once_ = static_cast<int64_t>(
      std::clamp<double>(seconds_between_votes / slowest, 1, StepQueue::capacity));

  const int64_t applied = std::ranges::find(own, true, &StepOutcome::overflowed) - own.begin();
  if (applied < steps.size() && lower_loss_scale(steps.begin + applied)) {
    verdicts_.resize(applied);
    prefetch_from(steps.begin + applied);
  }
  if (!verdicts_.empty()) verdicts_.back() += wishes;
  costs.steps += applied;
  for (int64_t index = 0; index < applied; ++index) costs.samples += own[index].tally.count;
}

double Stepper::rate_factor(int64_t number) const {
  const int64_t per_epoch = steps_left_in_epoch(0);
  return job_.settings.schedule->factor(
      number, {total_steps_, per_epoch, job_.settings.epochs * per_epoch - total_steps_});
}

Update Stepper::update_for(int64_t number) const {
  return job_.settings.optimizer->update(start_.earlier_steps + number, rate_factor(number));
}

Vote Stepper::step(int64_t number, int64_t limit, Vote vote) {
  if (processor_.queue() != nullptr) {
    while (verdicts_.empty())
      run_queued({number, std::min(limit + 1, number + queued_at_once_)}, vote);
    vote = verdicts_.front();
    verdicts_.pop_front();
    return vote;
  }
  const Timeline::Span whole(timeline(), "step", number);
  vote.tally = compute_gradients(number);
  const Timeline::Span span(timeline(), "update");
  charge(&StepCosts::update, [&] { vote = engine_.commit(vote, update_for(number)); });
  return vote;
}

Vote Stepper::step_alone(int64_t number) {
  const Timeline::Span whole(timeline(), "step", number);
  Vote vote{compute_gradients(number)};
  const Timeline::Span span(timeline(), "update");
  charge(&StepCosts::update, [&] { vote.finite = engine_.push(vote.tally, update_for(number)); });
  return vote;
}

// Servers' replies are counted here, so that the workers' counts add up to the whole job's.
Usage Stepper::usage() const {
  Usage total;
  for (const Group* group : {&groups_.workers, &groups_.cluster, &groups_.host}) {
    const Usage own = group->usage();
    total.seconds += own.seconds;
    total.bytes_sent += own.bytes_sent + (group == &groups_.cluster ? own.bytes_received : 0);
  }
  return total;
}

}  // namespace disttrain
