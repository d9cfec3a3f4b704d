#include "gpu/kernels/fields.h"

#include "gpu/kernels/launch.h"
#include "ops/kernels/bags.h"

namespace disttrain::gpu {
namespace {

DISTTRAIN_PORTABLE Range ids_of(const Field& field, int64_t sample) {
  if (field.offsets == nullptr) return {sample, sample + 1};
  return {field.offsets[sample], field.offsets[sample + 1]};
}

DISTTRAIN_PORTABLE float weight_of(const Field& field, int64_t sample) {
  if (field.offsets == nullptr) return 1;
  return kernels::member_weight(field.pooling, ids_of(field, sample).size());
}

// Of some of a field's uses. `column` is in the first sample's gradient, and `stride` leads to the
// next.
DISTTRAIN_PORTABLE float sum_uses(const Field& field, Range uses, const float* column,
                                  int64_t stride) {
  float sum = 0;
  for (int64_t use = uses.begin; use < uses.end; ++use)
    sum += weight_of(field, field.users[use]) * column[field.users[use] * stride];
  return sum;
}

}  // namespace

void look_up(const Device& device, std::span<const Field> fields, int64_t samples, int64_t width,
             float* out) {
  const Field* all = fields.data();
  const int64_t count = std::ssize(fields);
  for_each(device, samples * count * width, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const Field field = all[index / width % count];
    const int64_t sample = index / width / count;
    const float* column = field.rows + index % width;
    const Range ids = ids_of(field, sample);
    float sum = 0;
    for (int64_t id = ids.begin; id < ids.end; ++id) sum += column[field.slots[id] * field.stride];
    out[index] = weight_of(field, sample) * sum;
  });
}

// Each row gathers from its users: were they to add to it, their order would vary from run to run.
// A common word has thousands, so in a large batch they are first summed in runs.
void add_row_gradients(const Device& device, std::span<const Field> fields, FieldBounds most,
                       int64_t width, const float* gradient) {
  constexpr int64_t run = 32;
  const Field* all = fields.data();
  const int64_t count = std::ssize(fields);
  const int64_t runs = most.ids > 16 * run ? most.ids / run : 0;
  const DeviceArray<float> memory(device, count * runs * width);
  float* run_sums = memory.data();
  for_each(device, count * runs * width, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t place = index / width / runs;
    const int64_t begin = index / width % runs * run;
    const Field field = all[place];
    if (field.gradients == nullptr || begin + run > field.first_user[field.row_count]) return;
    run_sums[index] = sum_uses(field, {begin, begin + run},
                               gradient + place * width + index % width, count * width);
  });
  for_each(device, count * most.rows * width, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t place = index / width / most.rows;
    const int64_t row = index / width % most.rows;
    const Field field = all[place];
    if (field.gradients == nullptr || row >= field.row_count) return;
    const float* column = gradient + place * width + index % width;
    Range uses{field.first_user[row], field.first_user[row + 1]};
    const Range whole{divide_up(uses.begin, run), uses.end / run};
    float sum = 0;
    if (runs > 0 && whole.size() > 0) {
      sum = sum_uses(field, {uses.begin, whole.begin * run}, column, count * width);
      for (int64_t at = whole.begin; at < whole.end; ++at)
        sum += run_sums[(place * runs + at) * width + index % width];
      uses.begin = whole.end * run;
    }
    field.gradients[row * field.stride + index % width] +=
        sum + sum_uses(field, uses, column, count * width);
  });
}

void fold_fields(const Device& device, kernels::Fields extent, const float* x, float* sums,
                 float* pairs) {
  for_each(device, extent.rows * extent.width, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const float* column =
        x + index / extent.width * extent.fields * extent.width + index % extent.width;
    float sum = 0;
    float products = 0;
    for (int64_t field = 0; field < extent.fields; ++field) {
      products += sum * column[field * extent.width];
      sum += column[field * extent.width];
    }
    sums[index] = sum;
    if (pairs != nullptr) pairs[index] = products;
  });
}

void unfold_fields(const Device& device, kernels::Fields extent, const float* gradient,
                   const float* x, const float* sums, float* x_gradient) {
  const int64_t length = extent.fields * extent.width;
  for_each(device, extent.rows * length, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t folded = index / length * extent.width + index % extent.width;
    x_gradient[index] = gradient[folded] * (x == nullptr ? 1 : sums[folded] - x[index]);
  });
}

}  // namespace disttrain::gpu
