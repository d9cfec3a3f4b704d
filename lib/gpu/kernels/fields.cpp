#include "gpu/kernels/fields.h"

#include "gpu/kernels/runs.h"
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
  read_ahead(
      uses, 1,
      [&](int64_t use) {
        return weight_of(field, field.users[use]) * column[field.users[use] * stride];
      },
      [&](int64_t /*use*/, float value) { sum += value; });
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
    read_ahead(
        ids, 1, [&](int64_t id) { return column[field.slots[id] * field.stride]; },
        [&](int64_t /*id*/, float value) { sum += value; });
    out[index] = weight_of(field, sample) * sum;
  });
}

void add_row_gradients(const Device& device, std::span<const Field> fields, FieldBounds most,
                       int64_t width, const float* gradient) {
  const Field* all = fields.data();
  const int64_t count = std::ssize(fields);
  const int64_t runs = most.ids / run_length;
  const DeviceArray<float> memory(device, count * runs * width);
  float* run_sums = memory.data();
  for_each(device, count * runs * width, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t place = index / width / runs;
    const Range uses = items_of_run(index / width % runs);
    const Field field = all[place];
    if (field.gradients == nullptr || uses.end > field.first_user[field.row_count]) return;
    run_sums[index] =
        sum_uses(field, uses, gradient + place * width + index % width, count * width);
  });
  for_each(device, count * most.rows * width, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t place = index / width / most.rows;
    const int64_t row = index / width % most.rows;
    const Field field = all[place];
    if (field.gradients == nullptr || row >= field.row_count) return;
    const float* column = gradient + place * width + index % width;
    float sum = 0;
    cover_by_runs(
        {field.first_user[row], field.first_user[row + 1]},
        [&](Range uses) { sum += sum_uses(field, uses, column, count * width); },
        [&](Range whole) {
          for (int64_t run = whole.begin; run < whole.end; ++run)
            sum += run_sums[(place * runs + run) * width + index % width];
        });
    field.gradients[row * field.stride + index % width] += sum;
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
