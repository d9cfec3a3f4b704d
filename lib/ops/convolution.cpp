#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/mkldnn_convolution.h>

#include "ops/kernels/winograd.h"
#include "ops/operations.h"
#include "ops/product.h"

namespace disttrain {
namespace {

// One call's convolution, by the fastest means for its layer. The size of the worker's share has no
// say in the forward pass, as it would in LibTorch: a last bit there flips ReLUs further on.
class Convolver {
 public:
  Convolver(const op::Conv& operation, const Call& call)
      : operation_(operation),
        call_(call),
        type_(call.pass.in_bf16 ? at::kBFloat16 : at::kFloat),
        x_(as_type(call.operands[0], type_)),
        passes_back_(call.operands[0].requires_grad()),
        weights_(call.weights(operation.weight)),
        shape_{x_.size(0), x_.size(2), x_.size(3), x_.size(1), weights_.size(0)},
        by_winograd_(type_ == at::kFloat && is_plain(3) && kernels::suits_winograd(shape_)) {}

  at::Tensor forward() const {
    if (shape_.images > 0 && !by_winograd_)
      return as_type(packed(at::mkldnn_convolution(x_, direct_weights(), {}, operation_.padding,
                                                   strides(), {1, 1}, operation_.groups)),
                     at::kFloat);
    const Shape& own = call_.node.shape;
    at::Tensor y = make_tensor({shape_.images, own[0], own[1], own[2]});
    if (by_winograd_) kernels::convolve(shape_, data_of(x_), data_of(weights_), data_of(y));
    return y;
  }

  Tensors operator()(const at::Tensor& gradient) const {
    const at::Tensor into =
        call_.trains(operation_.weight) ? call_.gradients(operation_.weight) : at::Tensor();
    const at::Tensor x_gradient = by_winograd_ ? back_by_winograd(gradient, into)
                                  : type_ == at::kFloat && is_plain(1)
                                      ? back_by_products(gradient, into)
                                      : back_directly(gradient, into);
    if (into.defined()) call_.finish_gradient(operation_.weight);
    return {x_gradient};
  }

 private:
  std::array<int64_t, 2> strides() const { return {operation_.stride, operation_.stride}; }

  // Made again for backward, since keeping it would hold a second copy of most weights.
  at::Tensor direct_weights() const {
    return weights_.to(type_, false, false, at::MemoryFormat::ChannelsLast);
  }

  // Square, and keeping the image's size.
  bool is_plain(int64_t kernel) const {
    return operation_.stride == 1 && operation_.groups == 1 && weights_.size(2) == kernel &&
           weights_.size(3) == kernel && operation_.padding == std::array{kernel / 2, kernel / 2};
  }

  at::Tensor back_by_winograd(const at::Tensor& gradient, const at::Tensor& into) const {
    if (into.defined())
      kernels::weight_gradient(shape_, data_of(x_), data_of(gradient), data_of(into));
    if (!passes_back_) return {};
    at::Tensor x_gradient = make_tensor(x_.sizes());
    kernels::input_gradient(shape_, data_of(gradient), data_of(weights_), data_of(x_gradient));
    return x_gradient;
  }

  // A 1 x 1 convolution is a dense layer on the pixels.
  at::Tensor back_by_products(const at::Tensor& gradient, const at::Tensor& into) const {
    const auto rows_of = [](const at::Tensor& images) {
      return view_of(data_of(images), {extent_of(images).rows, images.size(1)});
    };
    if (into.defined())
      multiply(rows_of(gradient).t(), rows_of(x_), weights_.numel(), rows_of(into));
    if (!passes_back_) return {};
    at::Tensor x_gradient = make_tensor(x_.sizes());
    multiply(rows_of(gradient), rows_of(weights_), weights_.numel(), rows_of(x_gradient));
    return x_gradient;
  }

  at::Tensor back_directly(const at::Tensor& gradient, const at::Tensor& into) const {
    const auto [x_gradient, weight_gradient, none] = at::convolution_backward(
        as_type(gradient, type_), x_, direct_weights(), std::nullopt, strides(), operation_.padding,
        {1, 1}, false, {0, 0}, operation_.groups, {passes_back_, into.defined(), false});
    if (into.defined()) into.copy_(weight_gradient);
    return as_type(x_gradient, at::kFloat);
  }

  op::Conv operation_;
  Call call_;
  at::ScalarType type_;
  at::Tensor x_;
  bool passes_back_;
  at::Tensor weights_;
  kernels::Convolution shape_;
  bool by_winograd_;
};

}  // namespace

Fused run(const op::Conv& operation, const Call& call) {
  const Convolver convolver(operation, call);
  return {convolver.forward(), convolver};
}

}  // namespace disttrain
