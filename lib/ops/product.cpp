#include "ops/product.h"

#include <ATen/Parallel.h>
#include <ATen/ops/mm.h>
#ifdef DISTTRAIN_ONEDNN
#include <oneapi/dnnl/dnnl.h>
#endif

#include "ops/kernels/narrow_product.h"
#include "ops/kernels/vector.h"

namespace disttrain {

// LibTorch multiplies by MKL, which on AMD's processors runs at half of oneDNN's speed.
at::Tensor multiply(const at::Tensor& a, const at::Tensor& b, int64_t layer_size, at::Tensor out) {
  if (a.scalar_type() == at::kBFloat16) return out.copy_(at::mm(a, b));
  const int64_t rows = a.size(0);
  const int64_t depth = a.size(1);
  const int64_t columns = b.size(1);
  if (layer_size <= narrow_layer && at::get_num_threads() == 1 && kernels::vector_lanes() > 0) {
    kernels::narrow_product({data_of(a), a.stride(0), a.stride(1)}, data_of(b.contiguous()),
                            data_of(out), rows, depth, columns);
    return out;
  }
#ifdef DISTTRAIN_ONEDNN
  const bool plain_a = a.is_contiguous();
  const bool plain_b = b.is_contiguous();
  if (a.numel() > 0 &&
      dnnl_sgemm(plain_a ? 'N' : 'T', plain_b ? 'N' : 'T', rows, columns, depth, 1, data_of(a),
                 plain_a ? depth : rows, data_of(b), plain_b ? columns : depth, 0, data_of(out),
                 columns) == dnnl_success)
    return out;
#endif
  return at::mm_out(out, a, b);
}

}  // namespace disttrain
