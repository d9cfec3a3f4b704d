#include "optim/apply.h"

#include "core/parallel.h"
#include "core/simd.h"

namespace disttrain {
namespace {

template <Rule rule>
void update_run(const Update& update, Range range, float* weights, const float* gradients,
                float* state, int64_t stride) {
  // Not `omp simd`, which would leave a row's last columns to scalar code.
#pragma GCC ivdep
  for (int64_t i = range.begin; i < range.end; ++i) {
    update_weight<rule>(update, weights[i], gradients[i], state_count(rule) > 0 ? state + i : state,
                        stride);
  }
}

DISTTRAIN_VECTORIZED void update_dense_chunk(Update update, Range range, std::span<float> weights,
                                             const float* gradients, float* state) {
  with_rule(update.rule, [&]<Rule rule> {
    update_run<rule>(update, range, weights.data(), gradients, state, std::ssize(weights));
  });
}

DISTTRAIN_VECTORIZED void update_rows_chunk(Update update, float* table, int64_t width,
                                            std::span<const int64_t> rows, const float* gradients) {
  constexpr int64_t ahead = 8;
  with_rule(update.rule, [&]<Rule rule> {
    const int64_t stride = width * (1 + state_count(rule));
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      if (i + ahead < std::ssize(rows)) prefetch(table + rows[i + ahead] * stride, stride);
      float* row = table + rows[i] * stride;
      update_run<rule>(update, {0, width}, row, gradients + i * width, row + width, width);
    }
  });
}

}  // namespace

void update_dense(const Update& update, std::span<float> weights, const float* gradients,
                  float* state) {
  for_each_chunk(std::ssize(weights), rows_per_chunk(1), [&](Range range) {
    update_dense_chunk(update, range, weights, gradients, state);
  });
}

void update_rows(const Update& update, float* table, int64_t width, std::span<const int64_t> rows,
                 const float* gradients) {
  for_each_chunk(std::ssize(rows), rows_per_chunk(width), [&](Range range) {
    update_rows_chunk(update, table, width, range.of(rows), gradients + range.begin * width);
  });
}

}  // namespace disttrain
