#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

// LibTorch has a CHECK of its own.
#undef CHECK
#include <doctest/doctest.h>

#include "data/dataset.h"
#include "ops/executor.h"
#include "ops/kernels/dropout.h"
#include "ops/loss.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

at::Tensor tensor_of(std::span<const float> values) {
  return at::tensor(at::ArrayRef<float>(values.data(), values.size()), at::kFloat);
}

// The model's function again, from LibTorch's plain operations and in doubles.
class Reference {
 public:
  Reference(const Graph& graph, const Batch& batch) : graph_(graph), batch_(batch) {}

  std::vector<at::Tensor> parameters;

  at::Tensor output() {
    values_.clear();
    for (const Node& node : graph_.nodes) {
      node_ = &node;
      values_.push_back(std::visit(*this, node.operation));
    }
    return values_.back();
  }

  at::Tensor operator()(op::Feed o) const {
    const at::Tensor flat = tensor_of(batch_.inputs[o.input].values).to(at::kDouble);
    const Shape& shape = node_->shape;
    if (shape.size() == 1) return flat.view({-1, shape[0]});
    return flat.view({-1, shape[1], shape[2], shape[0]}).permute({0, 3, 1, 2}).contiguous();
  }
  at::Tensor operator()(op::Embedding o) const {
    return at::embedding(parameters[o.table], at::tensor(batch_.inputs[o.input].ids, at::kLong))
        .slice(1, o.columns.begin, o.columns.end);
  }
  at::Tensor operator()(op::Linear o) const {
    return at::linear(x(), parameters[o.weight], o.bias < 0 ? at::Tensor() : parameters[o.bias]);
  }
  at::Tensor operator()(op::Bias o) const { return x() + parameters[o.bias]; }
  at::Tensor operator()(op::Conv o) const {
    return at::conv2d(x(), parameters[o.weight], {}, o.stride, o.padding);
  }
  at::Tensor operator()(op::BatchNorm o) const {
    return at::batch_norm(x(), parameters[o.weight], parameters[o.bias], parameters[o.running_mean],
                          parameters[o.running_var], at::GradMode::is_enabled(), 0.1, 1e-5, false);
  }
  at::Tensor operator()(op::Dropout o) const {
    if (!at::GradMode::is_enabled()) return x();
    const at::Tensor mask = at::ones(x().sizes());
    kernels::dropout(mask.data_ptr<float>(), batch_.samples, x().size(1), o.rate,
                     Random(0)["dropout"][o.stream], mask.data_ptr<float>());
    return x() * mask;
  }
  at::Tensor operator()(op::Relu) const { return x().relu(); }
  at::Tensor operator()(op::Add) const { return x() + x(1); }
  at::Tensor operator()(op::Multiply) const { return x() * x(1); }
  at::Tensor operator()(op::Concat) const { return at::cat({x(), x(1)}, 1); }
  at::Tensor operator()(op::Flatten) const { return x().flatten(1); }
  at::Tensor operator()(op::GlobalAveragePool) const { return x().mean({2, 3}); }
  at::Tensor operator()(op::Aggregate) const {
    const at::Tensor joined = at::zeros({batch_.rows(), batch_.rows()}, at::kDouble);
    for (int64_t node = 0; node < batch_.rows(); ++node) {
      for (int64_t e = batch_.edges.offsets[node]; e < batch_.edges.offsets[node + 1]; ++e) {
        joined[node][batch_.edges.neighbours[e]] = 1;
      }
    }
    const at::Tensor scale = joined.sum(1).rsqrt().diag();
    return scale.mm(joined.maximum(joined.t())).mm(scale).mm(x());
  }

  at::Tensor loss(const at::Tensor& output) const {
    const at::Tensor all = at::tensor(batch_.labels, at::kFloat).to(at::kDouble);
    const at::Tensor labels = all.index({~all.isnan()});
    const at::Tensor kept = output.index({~all.isnan()});
    if (graph_.signature.task == Task::multiclass)
      return at::cross_entropy_loss(kept, labels.to(at::kLong));
    if (graph_.signature.task == Task::regression) return at::mse_loss(kept.squeeze(1), labels);
    return at::binary_cross_entropy_with_logits(kept.squeeze(1), labels);
  }

 private:
  const at::Tensor& x(int operand = 0) const { return values_[node_->operands[operand]]; }

  const Graph& graph_;
  const Batch& batch_;
  const Node* node_ = nullptr;
  std::vector<at::Tensor> values_;
};

void check_close(std::span<const float> ours, const at::Tensor& expected) {
  const auto error = (tensor_of(ours) - expected.flatten()).norm().item<double>();
  CHECK(error <= 1e-4 * expected.norm().item<double>() + 1e-6);
}

std::span<float> span_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), static_cast<size_t>(tensor.numel())};
}

void check_model(const std::string& model, const std::string& data, int64_t rows) {
  CAPTURE(model);
  const Job job = make_job(
      fmt::format(R"({{"model": {}, "dataset": {{"type": "synthetic", {}}}}})", model, data));
  Graph plain{job.graph.signature};
  job.settings.model->build(Scope(plain));
  Batch batch;
  job.dataset->fill({.positions = {0, rows}}, batch);

  at::manual_seed(1);
  Reference reference(plain, batch);
  std::vector<at::Tensor> memory;
  std::vector<ParameterView> views;
  for (const Parameter& parameter : plain.parameters) {
    const at::Tensor weights = parameter.shape.size() == 1 ? at::rand(parameter.shape) + 0.25
                                                           : at::randn(parameter.shape) / 4;
    memory.insert(memory.end(), {weights, at::zeros(parameter.shape)});
    views.push_back({span_of(weights), span_of(memory.back())});
    reference.parameters.push_back(weights.to(at::kDouble).requires_grad_(parameter.is_trained()));
  }
  for (const Node& node : plain.nodes) {
    if (const auto* o = std::get_if<op::Embedding>(&node.operation))
      views[o->table].slots = batch.inputs[o->input].ids;
  }

  Group alone;
  Executor executor(job.graph, alone, alone);
  const Pass pass{batch, views, true};
  const std::span<const float> outputs = executor.forward(pass);
  std::vector<float> gradient(outputs.size());
  const Tally tally =
      compute_loss(plain.signature, outputs, batch.labels, gradient, 1 / static_cast<float>(rows));
  executor.backward(gradient);
  const at::Tensor loss = reference.loss(reference.output());
  loss.backward();
  CHECK(tally.count == rows);
  CHECK(tally.loss / static_cast<double>(rows) == doctest::Approx(loss.item<double>()));
  for (size_t i = 0; i < views.size(); ++i) {
    CAPTURE(plain.parameters[i].name);
    const at::Tensor& expected = reference.parameters[i];
    if (plain.parameters[i].is_trained())
      check_close(views[i].gradients, expected.grad());
    else
      check_close(views[i].weights, expected);
  }
  const at::NoGradGuard evaluating;
  check_close(executor.forward({batch, views}), reference.output());
}

void check_models() {
  check_model(R"("linear")", R"("kind": "regression", "samples": 50, "features": 3)", 37);
  check_model(R"("linear")", R"("kind": "ratings", "samples": 200, "users": 9)", 37);
  check_model(R"({"type": "mlp", "hidden": [131, 5], "batch_norm": true, "dropout": 0.3})",
              R"("samples": 1100, "features": 7, "classes": 3)", 1031);
  check_model(R"({"type": "mlp", "hidden": [9]})",
              R"("kind": "images", "samples": 20, "image_size": 5, "classes": 2)", 11);
  check_model(R"({"type": "ncf", "factors": 3, "layers": [46, 7, 5], "dropout": 0.1})",
              R"("kind": "ratings", "samples": 200, "users": 9)", 101);
  check_model(R"({"type": "gcn", "hidden": [107, 120]})",
              R"("kind": "graph", "samples": 40, "test_samples": 9, "edges": 60, "features": 111)",
              33);
  check_model(R"("resnet20")", R"("kind": "images", "samples": 20, "image_size": 7)", 5);
}

TEST_CASE("executor: fused models match plain LibTorch in outputs and gradients") {
  for (const int threads : {1, 2}) {  // which take different kernels
    prepare_to_compute(threads);
    check_models();
  }
}

TEST_CASE("executor: dropout keeps its share and follows the sample wherever it lies") {
  std::vector<float> ones(20'000, 1);
  std::vector<float> a(ones.size());
  std::vector<float> b(ones.size());
  kernels::dropout(ones.data(), std::vector<int64_t>{4, 9}, 10'000, 0.25, Random(1), a.data());
  kernels::dropout(ones.data(), std::vector<int64_t>{9, 4}, 10'000, 0.25, Random(1), b.data());
  CHECK(std::abs(std::ranges::count(a, 0) - 5000) < 200);
  CHECK(std::ranges::max(a) == doctest::Approx(4.0 / 3));
  CHECK(a != b);
  std::ranges::rotate(b, b.begin() + 10'000);
  CHECK(a == b);
}

}  // namespace
}  // namespace disttrain::testing
