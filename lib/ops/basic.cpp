// Operations without parameters.

#include "core/row_copy.h"
#include "ops/fold.h"
#include "ops/kernels/dropout.h"
#include "ops/operations.h"

namespace disttrain {

at::Tensor run(const op::Feed& operation, const Call& call) {
  const float* values = call.pass.batch.inputs[operation.input].values.data();
  const Shape& shape = call.node.shape;
  const int64_t rows = call.pass.batch.rows();
  if (shape.size() == 1) return view_of(values, {rows, shape[0]});
  return view_of(values, {rows, shape[1], shape[2], shape[0]}).permute({0, 3, 1, 2});
}

// Images lie channels-last, so their pixels are rows too.
Fused run(const op::Concat& /*operation*/, const Call& call) {
  const int64_t total = call.node.shape[0];
  const int64_t rows = extent_of(call.operands[0]).rows;
  Shape sizes = call.operands[0].sizes().vec();
  sizes[1] = total;
  const at::Tensor output = make_tensor(sizes);
  std::vector<std::pair<Range, bool>> parts;  // each one's columns, and whether it needs a gradient
  for (const at::Tensor& part : call.operands) {
    const int64_t begin = parts.empty() ? 0 : parts.back().first.end;
    const int64_t width = part.size(1);
    parts.emplace_back(Range{begin, begin + width}, part.requires_grad());
    copy_rows({data_of(part), width}, {data_of(output) + begin, total}, rows, width);
  }
  return {output, [=](const at::Tensor& gradient) mutable {
            Tensors gradients;
            for (const auto& [columns, needed] : parts) {
              const int64_t width = sizes[1] = columns.size();
              const at::Tensor& own =
                  gradients.emplace_back(needed ? make_tensor(sizes) : at::Tensor());
              if (needed)
                copy_rows({data_of(gradient) + columns.begin, total}, {data_of(own), width}, rows,
                          width);
            }
            return gradients;
          }};
}

Fused run(const op::Dropout& operation, const Call& call) {
  if (!call.pass.training) return {call.operands[0], {}};
  const auto drop = [operation, &pass = call.pass,
                     width = element_count(call.node.shape)](const at::Tensor& x) {
    const at::Tensor out = make_tensor(x.sizes());
    kernels::dropout(data_of(x), std::span(pass.batch.samples).first(x.size(0)), width,
                     operation.rate, pass.random["dropout"][operation.stream], data_of(out));
    return Tensors{out};
  };
  return {drop(call.operands[0])[0], drop};
}

Fused run(const op::Fold& operation, const Call& call) {
  return fold(operation, call, &kernels::fold_fields, &kernels::unfold_fields);
}

}  // namespace disttrain
