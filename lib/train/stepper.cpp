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

Stepper::Stepper(const Job& job, const Progress& start, Engine& engine, Executor& executor,
                 Groups& groups)
    : job_(job),
      start_(start),
      total_steps_(job.settings.epochs < start.epoch
                       ? start.step
                       : start.step + steps_left_in_epoch(start.position) +
                             (job.settings.epochs - start.epoch) * steps_left_in_epoch(0)),
      engine_(engine),
      executor_(executor),
      groups_(groups),
      prefetcher_([this](int64_t index,
                         std::vector<Batch>& passes) { fill(start_.step + 1 + index, passes); },
                  prefetch_depth(job)) {}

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
          .workers = whole ? 1 : groups_.workers.size()};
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

Tally Stepper::compute_gradients(int64_t number) {
  std::span<const Batch> passes;
  charge(&StepCosts::data, [&] {
    const Timeline::Span span(timeline(), "data");
    if (job_.plan.traffic.asynchronous) fill(number, claimed_);
    passes = job_.plan.traffic.asynchronous ? claimed_ : prefetcher_.next();
    engine_.fetch(passes, number);
  });
  // Every sample weighs the same in the global batch, whichever worker has it.
  const float weight = 1 / static_cast<float>(request_for(number).positions.size());
  Tally tally;
  charge(&StepCosts::compute, [&] {
    for (int index = 0; index < std::ssize(passes); ++index) {
      Pass pass{.batch = passes[index],
                .parameters = engine_.replica().begin_pass(index),
                .training = true,
                .random = Random(job_.settings.seed)["step"][number],
                .in_bf16 = job_.settings.precision == Settings::Precision::bf16};
      if (passes.size() == 1)
        pass.on_gradient = [this](int parameter) { engine_.on_gradient(parameter); };
      std::optional<Timeline::Span> span(std::in_place, timeline(), "forward");
      const std::span<const float> outputs = executor_.forward(pass);
      output_gradient_.resize(outputs.size());
      tally += compute_loss(job_.graph.signature, outputs, pass.batch.labels,
                            {output_gradient_, weight, pass.batch.weights,
                             static_cast<float>(job_.settings.loss.label_smoothing)});
      span.emplace(timeline(), "backward");
      executor_.backward(output_gradient_);
      engine_.replica().end_pass(index);
    }
  });
  ++costs.steps;
  costs.samples += tally.count;
  return tally;
}

double Stepper::rate_factor(int64_t number) const {
  const int64_t per_epoch = steps_left_in_epoch(0);
  return job_.settings.schedule->factor(
      number, {total_steps_, per_epoch, job_.settings.epochs * per_epoch - total_steps_});
}

Update Stepper::update_for(int64_t number) const {
  return job_.settings.optimizer->update(start_.earlier_steps + number, rate_factor(number));
}

Vote Stepper::step(int64_t number, Vote vote) {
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
