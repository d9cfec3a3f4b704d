#pragma once

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include "ops/kernels/channels.h"

// Between LibTorch's tensors and plain memory. Our kernels read a tensor as {rows, channels}, so
// images lie channels-last.
namespace disttrain {

// Spares the LibTorch calls in a fused operation autograd's bookkeeping.
using WithoutAutograd = at::AutoDispatchBelowADInplaceOrView;

inline at::Tensor view_of(const float* data, at::IntArrayRef shape) {
  return at::from_blob(const_cast<float*>(data), shape, at::kFloat);
}

inline float* data_of(const at::Tensor& tensor) { return static_cast<float*>(tensor.data_ptr()); }

inline kernels::Extent extent_of(const at::Tensor& x) { return {x.numel() / x.size(1), x.size(1)}; }

inline at::MemoryFormat layout_for(int64_t rank) {
  return rank == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
}

inline at::Tensor packed(const at::Tensor& tensor) {
  return tensor.contiguous(layout_for(tensor.dim()));
}

// Without a trip through the dispatcher where there is nothing to do.
inline at::Tensor as_type(const at::Tensor& tensor, at::ScalarType type) {
  return !tensor.defined() || tensor.scalar_type() == type ? tensor : tensor.to(type);
}

inline at::Tensor make_tensor(at::IntArrayRef shape) {
  return at::empty(shape, at::kFloat, layout_for(std::ssize(shape)));
}

inline at::Tensor tensor_like(const at::Tensor& model, at::IntArrayRef shape) {
  return at::empty(shape, model.options(), layout_for(std::ssize(shape)));
}
inline at::Tensor tensor_like(const at::Tensor& model) { return tensor_like(model, model.sizes()); }

}  // namespace disttrain
