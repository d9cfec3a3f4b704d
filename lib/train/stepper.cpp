#include "train/stepper.h"

#include <algorithm>

namespace disttrain {
namespace {

// Many small batches, so that refills are rare; few large ones, so that memory stays low.
int64_t prefetch_depth(const Job& job) {
  int64_t floats = 0;
  for (const Input& input : job.graph.signature.inputs) floats += element_count(input.shape);
  const int64_t rows = divide_up(std::min(job.batch_size, job.train_size()), job.plan.workers);
  return job.graph.signature.is_graph ? 2 : std::clamp<int64_t>((1 << 18) / (floats * rows), 3, 8);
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
  return divide_up(job_.train_size() - position, job_.batch_size);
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
  const bool whole = job_.plan.traffic.asynchronous;
  return {.positions = {position, std::min(job_.train_size(), position + job_.batch_size)},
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
    job_.dataset->fill(request, passes[pass]);
  }
}

Tally Stepper::compute_gradients(int64_t number) {
  std::span<const Batch> passes;
  charge(&StepCosts::data, [&] {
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
                .random = Random(job_.settings.seed)["step"][number]};
      if (passes.size() == 1)
        pass.on_gradient = [this](int parameter) { engine_.on_gradient(parameter); };
      const std::span<const float> outputs = executor_.forward(pass);
      output_gradient_.resize(outputs.size());
      tally +=
          compute_loss(job_.graph.signature, outputs, pass.batch.labels, output_gradient_, weight);
      executor_.backward(output_gradient_);
      engine_.replica().end_pass(index);
    }
  });
  ++costs.steps;
  return tally;
}

Update Stepper::update_for(int64_t number) const {
  return job_.settings.optimizer->update(number,
                                         job_.settings.schedule->factor(number, total_steps_));
}

Vote Stepper::step(int64_t number, Vote vote) {
  vote.tally = compute_gradients(number);
  charge(&StepCosts::update, [&] { vote = engine_.commit(vote, update_for(number)); });
  return vote;
}

Vote Stepper::step_alone(int64_t number) {
  Vote vote{compute_gradients(number)};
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
