#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

// LibTorch has a CHECK of its own.
#undef CHECK
#include <doctest/doctest.h>

#include "data/dataset.h"
#include "ops/executor.h"
#include "ops/kernels/dropout.h"
#include "ops/loss.h"
#include "tests/support/files.h"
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
  at::Tensor operator()(const op::Embedding& o) const {
    std::vector<at::Tensor> parts;
    for (const int table : o.tables) {
      const Input& input = graph_.signature.inputs[graph_.parameters[table].input];
      const Column& column = batch_.inputs[graph_.parameters[table].input];
      at::Tensor rows = at::embedding(parameters[table], at::tensor(column.ids, at::kLong));
      if (input.is_bag) rows = rows.view({batch_.rows(), -1, rows.size(1)}).mean(1);
      parts.push_back(rows.slice(1, o.columns.begin, o.columns.end));
    }
    return at::cat(parts, 1);
  }
  at::Tensor operator()(op::Linear o) const {
    return at::linear(x(), parameters[o.weight], o.bias < 0 ? at::Tensor() : parameters[o.bias]);
  }
  at::Tensor operator()(op::Bias o) const {
    return x() + (x().dim() == 4 ? parameters[o.bias].view({-1, 1, 1}) : parameters[o.bias]);
  }
  at::Tensor operator()(op::Conv o) const {
    return at::conv2d(x(), parameters[o.weight], {}, o.stride, o.padding, 1, o.groups);
  }
  at::Tensor operator()(op::BatchNorm o) const {
    return at::batch_norm(x(), parameters[o.weight], parameters[o.bias], parameters[o.running_mean],
                          parameters[o.running_var],
                          at::GradMode::is_enabled() && !graph_.is_frozen(o), 0.1, o.eps, false);
  }
  at::Tensor operator()(op::Dropout o) const {
    if (!at::GradMode::is_enabled()) return x();
    const at::Tensor mask = at::ones(x().sizes());
    kernels::dropout(mask.data_ptr<float>(), std::span(batch_.samples).first(x().size(0)),
                     x().size(1), o.rate, Random(0)["dropout"][o.stream], mask.data_ptr<float>());
    return x() * mask;
  }
  at::Tensor operator()(op::Relu) const { return x().relu(); }
  at::Tensor operator()(op::Add) const { return x() + x(1); }
  at::Tensor operator()(op::Multiply) const { return x() * x(1); }
  at::Tensor operator()(op::Activation o) const {
    const std::array all{x().sigmoid(), x().tanh(), at::gelu(x()), at::silu(x()),
                         at::leaky_relu(x())};
    return all.at(static_cast<size_t>(o.kind));
  }
  at::Tensor operator()(op::Concat) const {
    std::vector<at::Tensor> parts;
    for (const int operand : node_->operands) parts.push_back(values_[operand]);
    return at::cat(parts, 1);
  }
  at::Tensor operator()(op::Flatten) const { return x().flatten(1); }
  at::Tensor operator()(op::Pool o) const {
    return o.takes_max ? at::max_pool2d(x(), o.kernel, o.stride, o.padding)
                       : at::avg_pool2d(x(), o.kernel, o.stride, o.padding);
  }
  at::Tensor operator()(op::AdaptivePool) const { return x().mean({2, 3}); }
  at::Tensor operator()(op::Fold o) const {
    const at::Tensor fields = x().view({x().size(0), -1, node_->shape[0]});
    return o.pairs ? (fields.sum(1).square() - fields.square().sum(1)) / 2 : fields.sum(1);
  }
  at::Tensor operator()(op::Targets) const { return x().slice(0, 0, hop().targets.end); }
  // A GCN's weights are worked out for a whole graph alone.
  at::Tensor operator()(op::Aggregate o) const {
    const int64_t targets = hop().targets.end;
    const at::Tensor joined = at::zeros({targets, hop().sources()}, at::kDouble);
    for (int64_t node = 0; node < targets; ++node) {
      for (int64_t e = hop().incoming.offsets[node]; e < hop().incoming.offsets[node + 1]; ++e) {
        joined[node][hop().incoming.neighbours[e]] = 1;
      }
    }
    if (o.takes_mean) return joined.mm(x()) / joined.sum(1, true).clamp_min(1);
    const at::Tensor looped = joined + at::eye(targets, at::kDouble);
    const at::Tensor scale = looped.sum(1).rsqrt().diag();
    return scale.mm(looped).mm(scale).mm(x());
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

  const Hop& hop() const {
    return batch_.hops[graph_.signature.is_whole_graph() ? 0 : node_->hops - 1];
  }

  const Graph& graph_;
  const Batch& batch_;
  const Node* node_ = nullptr;
  std::vector<at::Tensor> values_;
};

// In bf16 the error is larger, and must be there.
void check_close(std::span<const float> ours, const at::Tensor& expected, bool in_bf16 = false) {
  const auto error = (tensor_of(ours) - expected.flatten()).norm().item<double>();
  const auto size = expected.norm().item<double>();
  CHECK(error <= (in_bf16 ? 2e-2 : 1e-4) * size + 1e-6);
  if (in_bf16) CHECK(error > 1e-4 * size);
}

std::span<float> span_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), static_cast<size_t>(tensor.numel())};
}

void check_job(const Job& job, int64_t rows) {
  Graph plain{job.graph.signature};
  job.settings.model->build(Scope(plain));
  plain.parameters = job.graph.parameters;  // of which some may be frozen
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
    if (parameter.is_table()) views.back().slots = batch.inputs[parameter.input].ids;
    reference.parameters.push_back(weights.to(at::kDouble).requires_grad_(parameter.is_trained()));
  }

  Group alone;
  Executor executor(job.graph, alone, alone);
  const bool in_bf16 = job.settings.precision == Precision::bf16;
  const Pass pass{.batch = batch, .parameters = views, .training = true, .in_bf16 = in_bf16};
  const std::span<const float> outputs = executor.forward(pass);
  std::vector<float> gradient(outputs.size());
  const Tally tally = compute_loss(plain.signature, outputs, batch.labels,
                                   {gradient, 1 / static_cast<float>(rows)});
  executor.backward(gradient);
  const at::Tensor loss = reference.loss(reference.output());
  loss.backward();
  CHECK(tally.count == rows);
  CHECK(tally.loss / static_cast<double>(rows) ==
        doctest::Approx(loss.item<double>()).epsilon(in_bf16 ? 1e-2 : 1e-5));
  for (size_t i = 0; i < views.size(); ++i) {
    CAPTURE(plain.parameters[i].name);
    const at::Tensor& expected = reference.parameters[i];
    if (plain.parameters[i].is_trained())
      check_close(views[i].gradients, expected.grad(), in_bf16);
    else
      check_close(views[i].weights, expected);
  }
  const at::NoGradGuard evaluating;
  check_close(executor.forward({batch, views}), reference.output());
}

void check_model(const std::string& model, const std::string& data, int64_t rows,
                 const std::string& more = "") {
  CAPTURE(model);
  check_job(make_job(fmt::format(R"({{"model": {}, "dataset": {{"type": "synthetic", {}}}{}}})",
                                 model, data, more)),
            rows);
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

TEST_CASE("executor: click models and bags match plain LibTorch") {
  for (const std::string type : {"wide_deep", "deepfm", "dcn", "deep_crossing"}) {
    for (const int classes : {2, 3}) {
      check_model(
          fmt::format(R"({{"type": "{}", "embedding_dim": 5, "hidden": [7, 3]}})", type),
          fmt::format(
              R"("kind": "table", "samples": 50, "features": 3, "id_columns": 3, "categories": 11, "classes": {})",
              classes),
          37);
    }
  }
  check_model(R"({"type": "sentiment", "embedding_dim": 23})",
              R"("kind": "text", "samples": 50, "length": 9, "categories": 30)", 13);
}

TEST_CASE("executor: sampled and directed graphs match plain LibTorch") {
  const std::string graph =
      R"("kind": "graph", "samples": 60, "edges": 4000, "features": 9, "id_columns": 2, "fanouts": )";
  check_model(R"({"type": "sage", "hidden": [50]})", graph + "[3, 2]", 7);
  const TempFolder folder;
  folder.write("nodes.csv", "id,x,y,label\na,1,5,p\nb,2,3,q\nc,4,4,p\nd,0,9,q\n");
  folder.write("edges.csv", "source,target\na,b\na,c\nb,c\nd,a\n");
  for (const char* type : {"gcn", "sage"}) {
    check_job(
        make_job(
            fmt::format(
                R"({{"model": "{}", "dataset": {{"type": "graph", "path": ".", "directed": true, "validation": 0, "fanouts": []}}}})",
                type),
            folder.path()),
        4);
  }
}

TEST_CASE("executor: every kind of layer matches plain LibTorch whatever is frozen") {
  const std::string network = R"({"type": "layers", "layers": [
    {"type": "conv", "name": "a", "channels": 6, "kernel": 1, "kernel_width": 3, "activation": "tanh"},
    {"type": "batch_norm", "name": "n", "activation": "relu"},
    {"type": "conv", "name": "b", "channels": 3, "groups": 3, "activation": "leaky_relu"},
    {"type": "max_pool", "name": "m", "input": ["a", "b", "image"], "kernel": 3, "stride": 2, "padding": 1},
    {"type": "avg_pool", "activation": "gelu"}, {"type": "flatten", "name": "f"},
    {"type": "global_avg_pool", "input": "m", "activation": "silu"},
    {"type": "linear", "name": "gate", "width": 1, "activation": "sigmoid"},
    {"type": "multiply", "input": ["gate", "f"]}, {"type": "pairs", "width": 4}, "linear"]})";
  for (const char* frozen : {"gate", "n", "[ab]", "*.weight"}) {
    check_model(network, R"("kind": "images", "samples": 20, "image_size": 7)", 5,
                fmt::format(R"(, "parameters": {{"{}": {{"freeze": true}}}})", frozen));
  }
}

TEST_CASE("loss: weights and smoothing match plain LibTorch") {
  at::manual_seed(2);
  const std::vector<float> labels{1, 0, 1, 1, 0};
  const std::vector<float> weights{0.5, 2, 0, 1, 3};
  const at::Tensor y = tensor_of(labels);
  for (const int64_t classes : {0, 2, 4}) {
    const Signature signature = Signature::of({}, classes);
    const at::Tensor x = at::randn({5, signature.outputs}).requires_grad_();
    std::vector<float> gradient(x.numel());
    const Tally tally = compute_loss(signature, span_of(x), labels, {gradient, 1, weights, 0.2F});
    const at::Tensor each =
        classes == 0 ? (x.squeeze(1) - y).square()
        : classes == 2
            ? at::binary_cross_entropy_with_logits(x.squeeze(1), y * 0.8 + 0.1, {}, {},
                                                   at::Reduction::None)
            : at::cross_entropy_loss(x, y.to(at::kLong), {}, at::Reduction::None, -100, 0.2);
    const at::Tensor loss = (each * tensor_of(weights)).sum();
    loss.backward();
    CHECK(tally.loss == doctest::Approx(loss.item<double>()));
    check_close(gradient, x.grad());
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

TEST_CASE("executor: Winograd's and 1 x 1 convolutions match plain LibTorch on odd sizes") {
  const std::string network = R"({"type": "layers", "layers": [
    {"type": "conv", "name": "a", "channels": 16, "kernel": 1},
    {"type": "conv", "name": "b", "channels": 48, "activation": "tanh"},
    {"type": "conv", "name": "c", "channels": 80, "activation": "tanh"},
    {"type": "batch_norm", "activation": "tanh"},
    {"type": "conv", "channels": 211, "kernel": 1, "activation": "tanh"}, "flatten", "linear"]})";
  for (const auto& [size, rows] : {std::pair{3, 2}, {7, 5}, {10, 13}, {16, 7}}) {
    for (const char* frozen : {"b", "[ac]"}) {
      check_model(network,
                  fmt::format(R"("kind": "images", "samples": 20, "image_size": {})", size), rows,
                  fmt::format(R"(, "parameters": {{"{}": {{"freeze": true}}}})", frozen));
    }
  }
}

}  // namespace
TEST_CASE("executor: bf16 trains close to plain LibTorch and still scores in fp32") {
  if (!multiplies_bf16()) {
    MESSAGE("SKIPPED: this processor has no bf16");
    return;
  }
  check_model(R"({"type": "layers", "layers": [
    {"type": "conv", "channels": 16, "activation": "silu"}, {"type": "conv", "channels": 16},
    {"type": "conv", "channels": 7, "kernel": 1}, "flatten", {"type": "linear", "width": 53}, "linear"]})",
              R"("kind": "images", "samples": 20, "image_size": 7)", 5, R"(, "precision": "bf16")");
}

}  // namespace disttrain::testing
