#include "store/initialize.h"

#include "core/parallel.h"
#include "core/simd.h"

namespace disttrain {
namespace {

DISTTRAIN_VECTORIZED void fill(Initializer initializer, Random random, int64_t first,
                               std::span<float> values) {
  const auto scale = static_cast<float>(initializer.scale);
  const auto each = [&](const auto& draw) {
    for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = scale * draw(random[first + i]);
  };
  switch (initializer.kind) {
    case Initializer::Kind::constant:
      return each([](Random) { return 1.F; });
    case Initializer::Kind::uniform:
      return each([](Random r) { return 2 * r.uniform() - 1; });
    case Initializer::Kind::normal:
      return each([](Random r) { return r.normal(); });
  }
}

}  // namespace

void initialize(const Parameter& parameter, Rows rows, Random seed, RowView<float> memory) {
  const Random random = seed["weights"][parameter.name];
  const int64_t width = parameter.row_width();
  const bool contiguous = rows.step == 1 && memory.stride == width;
  for_each_chunk(rows.count, rows_per_chunk(width), [&](Range chunk) {
    const int64_t run = contiguous ? chunk.size() : 1;
    for (int64_t i = chunk.begin; i < chunk.end; i += run) {
      fill(parameter.initializer, random, rows[i] * width, std::span(memory[i], run * width));
    }
  });
}

}  // namespace disttrain
