#pragma once

#include "gpu/device.h"
#include "gpu/kernels/format.h"
#include "ops/tensors.h"

// Between LibTorch's tensors and a device's plain memory.
namespace disttrain::gpu {

inline at::TensorOptions options_for(const Device& device, at::ScalarType type) {
  const auto index = static_cast<c10::DeviceIndex>(device.index());
  return at::dtype(type).device(index < 0 ? at::Device(at::kCPU) : at::Device(at::kCUDA, index));
}

// Naming the device spares LibTorch asking CUDA where the address lies, which fails for null.
inline at::Tensor view_on(const Device& device, const float* data, at::IntArrayRef shape) {
  const at::TensorOptions options = options_for(device, at::kFloat);
  return at::for_blob(const_cast<float*>(data), shape)
      .options(options)
      .target_device(options.device())
      .make_tensor();
}

inline at::ScalarType type_of(Format format) {
  if (format == Format::fp32) return at::kFloat;
  return format == Format::bf16 ? at::kBFloat16 : at::kHalf;
}

inline Format format_of(const at::Tensor& tensor) {
  if (tensor.scalar_type() == at::kFloat) return Format::fp32;
  return tensor.scalar_type() == at::kBFloat16 ? Format::bf16 : Format::fp16;
}

inline void* address_of(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.data_ptr() : nullptr;
}

}  // namespace disttrain::gpu
