#include "gpu/network.h"

#include <ATen/ops/_log_softmax.h>
#include <c10/core/AutogradState.h>

#include "gpu/kernels/loss.h"
#include "gpu/operations.h"

namespace disttrain::gpu {
namespace {

bool needs_others(const Graph& graph, const Plan& plan) {
  return plan.is_resident || (graph.uses<op::BatchNorm>() && !plan.traffic.local_batch_norm) ||
         (graph.uses<op::Aggregate>() && graph.signature.is_whole_graph());
}

// With some to spare, since every change needs a new recording.
int64_t grown(int64_t room, int64_t needed) {
  return needed <= room ? room : round_up(needed + needed / 4, 64);
}

}  // namespace

Network::Network(Engine& engine, const Device& used, Precision wanted)
    : device(used),
      precision(wanted),
      engine_(engine),
      tape_(std::make_unique<Tape>(engine.graph())),
      no_link_(link_through_host(device, alone_)),
      link_(device.link(needs_others(engine.graph(), engine.plan()) ? engine.workers() : alone_,
                        engine.plan().hosts.count() == 1)),
      weights_(device, engine.replica().all_weights().size()),
      gradients_(device, weights_.span().size()),
      views_(engine.graph().parameters.size()),
      buffers_{std::ssize(weights_.span()), std::ssize(weights_.span())},
      pins_{device.pin(std::as_writable_bytes(engine.replica().all_weights())),
            device.pin(std::as_writable_bytes(engine.replica().all_gradients()))},
      ledger_(device, 1),
      results_(device) {
  Replica& replica = engine.replica();
  for (const int index : replica.order()) {
    const Parameter& parameter = engine.graph().parameters[index];
    const int64_t begin = replica.views()[index].weights.data() - replica.all_weights().data();
    const Range own{begin, begin + parameter.size()};
    views_[index] = {own.of(weights_.span()), own.of(gradients_.span())};
    if (parameter.is_trained()) trained_.end = own.end;
    if (parameter.kind == Parameter::Kind::buffer) buffers_.begin = std::min(buffers_.begin, begin);
  }
  filters_ = {device, engine.graph(), views_};
  zero(device, gradients_.span());
  zero(device, ledger_.span());
}

Network::~Network() = default;

void Network::send_weights() const {
  copy(device, weights_.span(), engine_.replica().all_weights());
}

void Network::fetch_weights() const {
  copy(device, engine_.replica().all_weights(), weights_.span());
}

void Network::fetch_gradients_and_buffers() const {
  copy(device, trained_.of(engine_.replica().all_gradients()), trained_gradients());
  copy(device, buffers_.of(engine_.replica().all_weights()), buffers());
}

Step Network::make_room(std::span<TableUse> tables, Inbox& inbox) {
  const std::vector<Parameter>& parameters = engine_.graph().parameters;
  int64_t floats = 0;
  for (size_t index = 0; index < tables.size(); ++index) {
    floats += tables[index].count * parameters[index].row_width();
    most_.rows = grown(most_.rows, tables[index].count);
    for (const std::span<const int64_t> ids : tables[index].slots)
      most_.ids = grown(most_.ids, std::ssize(ids));
  }
  const int64_t room = grown(std::ssize(rows_.span()) / 2, floats);
  if (2 * room > std::ssize(rows_.span())) rows_ = {device, static_cast<size_t>(2 * room)};
  inbox.note(rows_.data());
  inbox.note(room);
  inbox.note(most_.rows);
  inbox.note(most_.ids);

  Step step{
      .rows = rows_.span().first(room), .row_gradients = rows_.span().last(room), .most = most_};
  for (size_t index = 0, at = 0; index < tables.size(); ++index) {
    TableUse& table = tables[index];
    table.rows = step.rows.subspan(at).data();
    table.gradients =
        parameters[index].is_trained() ? step.row_gradients.subspan(at).data() : nullptr;
    at += table.count * parameters[index].row_width();
  }
  return step;
}

void Network::post(Step& step, std::span<const Batch> passes, std::span<const TableUse> tables,
                   const StepTerms& terms, int64_t place, Inbox& inbox) const {
  const Plan& plan = engine_.plan();
  const Orders orders{terms, terms.random["dropout"], plan.is_resident ? plan.traffic.clip_norm : 0,
                      ledger(), place};
  step.orders = inbox.add(std::span(&orders, 1)).data();
  for (int index = 0; index < std::ssize(passes); ++index)
    step.passes.push_back(post_pass(engine_.graph(), passes[index], tables, index, inbox));
}

PassState Network::begin(const Step& step, const Pass& pass, bool training,
                         const OnGradient& on_gradient) const {
  const Graph& graph = engine_.graph();
  const Format format = training && precision == Precision::bf16   ? Format::bf16
                        : training && precision == Precision::fp16 ? Format::fp16
                                                                   : Format::fp32;
  return {*this,
          step,
          pass,
          training,
          on_gradient,
          format,
          filters_.repack(device, graph, format),
          Tensors(graph.nodes.size()),
          SideWork(device)};
}

at::Tensor Network::forward(PassState& state) const {
  return tape_->forward(state.training, [&](const NodeCall& call) { return Call{call, state}; });
}

void Network::compute_gradients(const Step& step, const OnGradient& on_gradient) const {
  // Backward stays on this thread, whose stream may be recording.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  const Signature& signature = engine_.graph().signature;
  const OnGradient hook = step.passes.size() == 1 ? on_gradient : OnGradient();
  const at::Tensor latest = view_on(device, gradients_.data(), {trained_.size()});
  at::Tensor earlier;  // a pass overwrites dense gradients
  zero(device, step.row_gradients);
  for (const Pass& pass : step.passes) {
    if (&pass != step.passes.data()) earlier = latest.clone();
    PassState state = begin(step, pass, /*training=*/true, hook);
    const at::Tensor outputs = forward(state);
    const at::Tensor plain = outputs.tensor_data();
    const at::Tensor judged =
        signature.task == Task::multiclass ? at::_log_softmax(plain, 1, false) : plain;
    const at::Tensor gradient = tensor_like(plain);
    compute_loss(device, signature, {data_of(judged), pass.labels, pass.weights}, step.orders,
                 data_of(gradient));
    outputs.backward(gradient);
    state.side.finish();
    if (earlier.defined()) latest.add_(earlier);
  }
}

std::span<const float> Network::score(const Pass& pass) {
  const Step none;
  const OnGradient no_hook;
  PassState state = begin(none, pass, /*training=*/false, no_hook);
  const at::Tensor outputs = forward(state);
  return results_.fetch<float>({data_of(outputs), static_cast<size_t>(outputs.numel())});
}

std::vector<StepOutcome> Network::collect(int64_t count) {
  const auto& outcomes = results_.fetch<Ledger>(ledger_.span())[0].outcomes;
  zero(device, ledger_.span());
  return {outcomes.begin(), outcomes.begin() + count};
}

}  // namespace disttrain::gpu
