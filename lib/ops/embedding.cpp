#include "core/row_copy.h"
#include "ops/kernels/bags.h"
#include "ops/operations.h"

namespace disttrain {
namespace {

// One table's place in an embedding.
struct Field {
  const ParameterView& view;
  const Input& input;
  std::span<const int64_t> offsets;
  int64_t stride;

  Field(const Call& call, int table)
      : view(call.view(table)),
        input(call.graph.signature.inputs[call.graph.parameters[table].input]),
        offsets(call.pass.batch.inputs[call.graph.parameters[table].input].offsets),
        stride(call.graph.parameters[table].row_width()) {}

  RowView<float> rows(std::span<float> values, Range columns) const {
    return {values.data() + columns.begin, stride, view.slots.data()};
  }
};

RowView<const float> for_reading(RowView<float> rows) {
  return {rows.data, rows.stride, rows.index};
}

}  // namespace

Fused run(const op::Embedding& operation, const Call& call) {
  const int64_t rows = call.pass.batch.rows();
  const int64_t total = call.node.shape[0];
  const int64_t width = operation.columns.size();
  const at::Tensor output = make_tensor({rows, total});
  float* out = data_of(output);
  for (const int table : operation.tables) {
    const Field field(call, table);
    const RowView<const float> from =
        for_reading(field.rows(field.view.weights, operation.columns));
    field.input.is_bag
        ? kernels::pool_bags({field.offsets, field.input.pooling, width}, from, {out, total})
        : copy_rows(from, {out, total}, rows, width);
    out += width;
  }
  return {output, [=, &operation](const at::Tensor& gradient) {
            RowView<const float> from{data_of(gradient), total};
            for (const int table : operation.tables) {
              const Field field(call, table);
              const RowView<float> to = field.rows(field.view.gradients, operation.columns);
              if (call.trains(table)) {
                field.input.is_bag
                    ? kernels::spread_bags({field.offsets, field.input.pooling, width}, from, to)
                    : add_rows(from, to, rows, width);
              }
              from.data += width;
            }
            return Tensors{};
          }};
}

}  // namespace disttrain
