#include <torch/optim.h>
#include <torch/types.h>

// LibTorch has a CHECK of its own.
#undef CHECK
#include <doctest/doctest.h>

#include "optim/apply.h"
#include "optim/schedule.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

using Reference = std::function<std::unique_ptr<torch::optim::Optimizer>(const torch::Tensor&)>;

template <class Kind, class KindOptions>
Reference reference(const KindOptions& options) {
  return [=](const torch::Tensor& weight) {
    return std::make_unique<Kind>(std::vector{weight}, options);
  };
}

// Runs both, on a dense parameter and on a table with every row touched.
void check_against(const std::string& optimizer, const Reference& make_reference) {
  CAPTURE(optimizer);
  const Settings settings = Settings::read(
      make_document(R"({"model": "mlp", "dataset": "synthetic"})", {"optimizer=" + optimizer}),
      catalogues());
  constexpr int64_t rows = 13;
  constexpr int64_t width = 27;
  const int64_t states = state_count(settings.optimizer->rule());
  torch::manual_seed(0);
  const torch::Tensor start = torch::randn({rows, width});
  const torch::Tensor expected = start.clone().requires_grad_();
  const auto theirs = make_reference(expected);
  const torch::Tensor dense = start.clone();
  const torch::Tensor dense_state = torch::zeros({states, rows * width});
  const torch::Tensor table = torch::zeros({rows, 1 + states, width});
  table.select(1, 0).copy_(start);

  for (int step = 1; step <= 25; ++step) {
    const torch::Tensor gradient = torch::randn({rows, width});
    const torch::Tensor order = torch::randperm(rows);
    const Update update = settings.optimizer->update(step, 1);
    update_dense(update, std::span(dense.data_ptr<float>(), rows * width),
                 gradient.data_ptr<float>(), dense_state.data_ptr<float>());
    update_rows(update, table.data_ptr<float>(), width, std::span(order.data_ptr<int64_t>(), rows),
                gradient.index_select(0, order).data_ptr<float>());
    expected.mutable_grad() = gradient;
    theirs->step();
  }
  const auto moved = (expected - start).norm().item<double>();
  CHECK((dense - expected).norm().item<double>() < 2e-5 * moved);
  CHECK((table.select(1, 0) - expected).norm().item<double>() < 2e-5 * moved);
}

TEST_CASE("optim: each rule agrees with torch::optim") {
  using namespace torch::optim;
  check_against(R"({"type": "sgd", "lr": 0.1})", reference<SGD>(SGDOptions(0.1)));
  check_against(R"({"type": "sgd", "lr": 0.1, "momentum": 0.9, "weight_decay": 0.05})",
                reference<SGD>(SGDOptions(0.1).momentum(0.9).weight_decay(0.05)));
  check_against(R"({"type": "sgd", "lr": 0.1, "momentum": 0.8, "nesterov": true})",
                reference<SGD>(SGDOptions(0.1).momentum(0.8).nesterov(true)));
  check_against(R"({"type": "adam", "lr": 0.02})", reference<Adam>(AdamOptions(0.02)));
  check_against(
      R"({"type": "adam", "lr": 0.02, "beta1": 0.7, "beta2": 0.9, "eps": 0.1, "weight_decay": 0.1})",
      reference<Adam>(AdamOptions(0.02).betas({0.7, 0.9}).eps(0.1).weight_decay(0.1)));
  check_against(R"({"type": "adamw", "lr": 0.05})", reference<AdamW>(AdamWOptions(0.05)));
  check_against(R"({"type": "adagrad", "lr": 0.1, "weight_decay": 0.1})",
                reference<Adagrad>(AdagradOptions(0.1).weight_decay(0.1)));
  check_against("rmsprop", reference<RMSprop>(RMSpropOptions()));
  check_against(
      R"({"type": "rmsprop", "momentum": 0.9, "alpha": 0.8, "eps": 0.1, "weight_decay": 0.1})",
      reference<RMSprop>(RMSpropOptions().momentum(0.9).alpha(0.8).eps(0.1).weight_decay(0.1)));
}

TEST_CASE("optim: a row that is not touched neither decays nor coasts") {
  std::vector<float> table{1, 5, 2, 7};  // two rows of a weight and its velocity
  const std::vector<int64_t> touched{1};
  const float gradient = 0;
  update_rows({.rule = Rule::momentum, .lr = 1, .decay = 1, .momentum = 0.5}, table.data(), 1,
              touched, &gradient);
  CHECK(table == std::vector<float>{1, 5, -3.5, 5.5});
}

TEST_CASE("optim: each schedule has its stated shape") {
  const auto factor = [](const std::string& schedule, int64_t step) {
    const Document document =
        make_document(R"({"model": "mlp", "dataset": "synthetic"})", {"schedule=" + schedule});
    return Settings::read(document, catalogues()).schedule->factor(step, {104, 10});
  };
  const std::string cosine = R"({"type": "cosine", "warmup_steps": 4})";
  CHECK(factor(cosine, 1) == 0.25);
  CHECK(factor(cosine, 5) == 1);
  CHECK(factor(cosine, 55) == doctest::Approx(0.5));
  CHECK(factor(cosine, 104) > 0);
  CHECK(factor(cosine, 104) < 1e-3);
  CHECK(factor(R"({"type": "cosine", "final_factor": 0.2})", 53) == doctest::Approx(0.6));
  CHECK(factor("warmup", 5) == 0.5);
  CHECK(factor("warmup", 50) == 1);
  const std::string piecewise =
      R"({"type": "piecewise", "warmup_epochs": 0.5, "boundaries": [2, 3]})";
  CHECK(factor(piecewise, 1) == 0.2);
  CHECK(factor(piecewise, 20) == 1);
  CHECK(factor(piecewise, 21) == 0.1);
  CHECK(factor(piecewise, 31) == doctest::Approx(0.01));
  CHECK(factor(R"({"type": "piecewise", "unit": "steps", "boundaries": [2], "factors": [3]})", 3) ==
        3);
  CHECK(factor(R"({"type": "inverse_time", "decay_rate": 2})", 16) == 0.25);
  CHECK(factor(R"({"type": "inverse_time", "decay_steps": 4, "staircase": true})", 8) == 0.5);
}

}  // namespace
}  // namespace disttrain::testing
