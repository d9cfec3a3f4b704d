#include "gpu/kernels/update.h"

#include "core/vectors.h"
#include "gpu/kernels/launch.h"

namespace disttrain::gpu {
namespace {

DISTTRAIN_PORTABLE void apply(Update update, const Ledger& ledger, float& weight, float gradient,
                              float* state, int64_t stride) {
  update.clip = ledger.factor;
  with_rule(update.rule,
            [&]<Rule rule> { update_weight<rule>(update, weight, gradient, state, stride); });
}

// Where the table keeps value `at` of the step's rows; null if this part does not.
DISTTRAIN_PORTABLE float* home_of(const TablePart& table, int64_t at) {
  if (at >= table.count * table.width) return nullptr;
  const int64_t id = table.ids[at / table.width];
  if (id % table.parts != table.part) return nullptr;
  return table.table + id / table.parts * table.stride + at % table.width;
}

}  // namespace

void judge_gradients(const Device& device, std::span<const float> dense,
                     std::span<const float> rows, const Orders* orders) {
  sum_all(
      device, std::ssize(dense) + std::ssize(rows), 4 * block_threads,
      [=] DISTTRAIN_PORTABLE(int64_t at) {
        const double value = at < std::ssize(dense) ? dense[at] : rows[at - dense.size()];
        return Sums{value * value};
      },
      [=] DISTTRAIN_PORTABLE(Sums sums) {
        Ledger& ledger = *orders->ledger;
        const double scale = orders->terms.loss_scale;
        const double squares = sums.first / (scale * scale);
        if (!(std::sqrt(squares) < largest_sound_value)) ledger.has_overflowed = true;
        ledger.outcomes[orders->place].overflowed = ledger.has_overflowed;
        const double clip = orders->clip_norm > 0 ? clip_factor(squares, orders->clip_norm) : 1;
        ledger.factor = static_cast<float>(clip / scale);
      });
}

void unscale(const Device& device, std::span<float> gradients, const Ledger* ledger) {
  for_each(device, std::ssize(gradients),
           [=] DISTTRAIN_PORTABLE(int64_t at) { gradients[at] *= ledger->factor; });
}

void keep_or_restore(const Device& device, std::span<float> values, float* kept,
                     const Ledger* ledger) {
  for_each(device, std::ssize(values), [=] DISTTRAIN_PORTABLE(int64_t at) {
    kept[at] = values[at] = ledger->has_overflowed ? kept[at] : values[at];
  });
}

void update_slices(const Device& device, const DenseSlice* slices,
                   std::span<const SliceChunk> chunks, const Ledger* ledger) {
  for_each(device, std::ssize(chunks) * SliceChunk::size, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const SliceChunk chunk = chunks[index / SliceChunk::size];
    const DenseSlice& slice = slices[chunk.slice];
    const int64_t at = chunk.begin + index % SliceChunk::size;
    if (at >= slice.size || ledger->has_overflowed) return;
    apply(slice.update, *ledger, slice.weights[at], slice.gradients[at],
          state_count(slice.update.rule) > 0 ? slice.state + at : nullptr, slice.size);
  });
}

void gather_rows(const Device& device, std::span<const TablePart> tables, int64_t most_floats) {
  for_each(device, std::ssize(tables) * most_floats, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const TablePart& table = tables[index / most_floats];
    const float* home = home_of(table, index % most_floats);
    if (home != nullptr && table.supplies) table.rows[index % most_floats] = *home;
  });
}

void update_rows(const Device& device, std::span<const TablePart> tables, int64_t most_floats,
                 const Ledger* ledger) {
  for_each(device, std::ssize(tables) * most_floats, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const TablePart& table = tables[index / most_floats];
    float* home = home_of(table, index % most_floats);
    if (home == nullptr || table.gradients == nullptr || ledger->has_overflowed) return;
    apply(table.update, *ledger, *home, table.gradients[index % most_floats],
          state_count(table.update.rule) > 0 ? home + table.width : nullptr, table.width);
  });
}

}  // namespace disttrain::gpu
