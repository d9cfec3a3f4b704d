#include "gpu/kernels/loss.h"

#include <cmath>

#include "gpu/kernels/launch.h"
#include "ops/kernels/row_loss.h"

namespace disttrain::gpu {
namespace {

DISTTRAIN_PORTABLE float weight_of(const Labelled& rows, int64_t row) {
  return rows.weights.empty() ? 1 : rows.weights[row];
}

DISTTRAIN_PORTABLE kernels::RowLoss one_output_loss(Task task, float output, float label,
                                                    float smoothing) {
  if (task == Task::regression)
    return {(output - label) * (output - label), false, 2 * (output - label)};
  const float small = std::exp(-std::abs(output));
  return kernels::binary_loss(output, small, std::log1p(small), label, smoothing);
}

}  // namespace

void compute_loss(const Device& device, const Signature& signature, Labelled rows,
                  const Orders* orders, float* gradient) {
  const Task task = signature.task;
  const int64_t classes = signature.outputs;
  const int64_t count = std::ssize(rows.labels);
  sum_all(
      device, count, block_threads,
      [=] DISTTRAIN_PORTABLE(int64_t row) {
        const float label = rows.labels[row];
        const StepTerms& terms = orders->terms;
        if (task != Task::multiclass) gradient[row] = 0;
        if (std::isnan(label)) return Sums{};
        const kernels::RowLoss own =
            task == Task::multiclass
                ? kernels::class_loss(rows.outputs + row * classes,
                                      {classes, static_cast<int64_t>(label), terms.smoothing})
                : one_output_loss(task, rows.outputs[row], label, terms.smoothing);
        if (task != Task::multiclass)
          gradient[row] = terms.gradient_scale() * weight_of(rows, row) * own.slope;
        return Sums{weight_of(rows, row) * own.loss, own.is_correct ? 1.0 : 0.0, 1};
      },
      [=] DISTTRAIN_PORTABLE(Sums sums) {
        orders->ledger->outcomes[orders->place].tally +=
            {sums.first, static_cast<int64_t>(sums.second), static_cast<int64_t>(sums.third)};
      });
  if (task != Task::multiclass) return;
  for_each(device, count * classes, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t row = index / classes;
    const float label = rows.labels[row];
    const StepTerms& terms = orders->terms;
    gradient[index] =
        std::isnan(label)
            ? 0
            : terms.gradient_scale() * weight_of(rows, row) *
                  kernels::class_slope(std::exp(rows.outputs[index]), index % classes,
                                       {classes, static_cast<int64_t>(label), terms.smoothing});
  });
}

}  // namespace disttrain::gpu
