#pragma once

namespace disttrain::gpu {

// How images are stored between layers. Vectors are always fp32, and so is all arithmetic.
enum class Format { fp32, bf16, fp16 };

}  // namespace disttrain::gpu
