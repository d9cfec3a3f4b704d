#pragma once

#include <array>

// The linear maps of F(4, 3), along one side of a tile. With the points 0, ±5/8, ±3/2 and infinity
// they round several times less than with the usual 0, ±1 and ±2.
namespace disttrain::kernels::winograd {

inline constexpr float a = 0.625F;
inline constexpr float b = 1.5F;

// Six inputs to the six points.
struct FromInputs {
  static constexpr int from = 6, to = 6;
  template <class V>
  static std::array<V, to> apply(const std::array<V, from>& d) {
    constexpr float product = a * a * b * b;
    constexpr float sum = a * a + b * b;
    const V even_a = d[4] - b * b * d[2];
    const V odd_a = d[3] - b * b * d[1];
    const V even_b = d[4] - a * a * d[2];
    const V odd_b = d[3] - a * a * d[1];
    return {d[4] + product * d[0] - sum * d[2],
            even_a + a * odd_a,
            even_a - a * odd_a,
            even_b + b * odd_b,
            even_b - b * odd_b,
            d[5] + product * d[1] - sum * d[3]};
  }
};

// The products at the points to four outputs.
struct ToOutputs {
  static constexpr int from = 6, to = 4;
  template <class V>
  static std::array<V, to> apply(const std::array<V, from>& m) {
    const V even_a = m[1] + m[2];
    const V odd_a = m[1] - m[2];
    const V even_b = m[3] + m[4];
    const V odd_b = m[3] - m[4];
    return {m[0] + even_a + even_b, a * odd_a + b * odd_b, a * a * even_a + b * b * even_b,
            m[5] + a * a * a * odd_a + b * b * b * odd_b};
  }
};

// Its transpose, for gradients.
struct FromOutputs {
  static constexpr int from = 4, to = 6;
  template <class V>
  static std::array<V, to> apply(const std::array<V, from>& y) {
    const V even_a = y[0] + a * a * y[2];
    const V odd_a = y[1] + a * a * y[3];
    const V even_b = y[0] + b * b * y[2];
    const V odd_b = y[1] + b * b * y[3];
    return {y[0], even_a + a * odd_a, even_a - a * odd_a, even_b + b * odd_b, even_b - b * odd_b,
            y[3]};
  }
};

// One over the product of a point's distances to the others.
inline constexpr float share_0 = 1 / (a * a * b * b);
inline constexpr float share_a = 1 / (2 * a * a * (a * a - b * b));
inline constexpr float share_b = 1 / (2 * b * b * (b * b - a * a));

// Three weights to the points.
struct FromWeights {
  static constexpr int from = 3, to = 6;
  template <class V>
  static std::array<V, to> apply(const std::array<V, from>& g) {
    const V even_a = g[0] + a * a * g[2];
    const V even_b = g[0] + b * b * g[2];
    return {share_0 * g[0],
            share_a * (even_a + a * g[1]),
            share_a * (even_a - a * g[1]),
            share_b * (even_b + b * g[1]),
            share_b * (even_b - b * g[1]),
            g[2]};
  }
};

// Its transpose, for gradients.
struct ToWeights {
  static constexpr int from = 6, to = 3;
  template <class V>
  static std::array<V, to> apply(const std::array<V, from>& u) {
    const V even_a = share_a * (u[1] + u[2]);
    const V even_b = share_b * (u[3] + u[4]);
    return {share_0 * u[0] + even_a + even_b,
            a * share_a * (u[1] - u[2]) + b * share_b * (u[3] - u[4]),
            u[5] + a * a * even_a + b * b * even_b};
  }
};

// Applies a map down and then across: write(row, column, value) of the square that read(row,
// column) gives.
template <class Map, class Read, class Write>
void transform(const Read& read, const Write& write) {
  using V = decltype(read(0, 0));
  std::array<std::array<V, Map::from>, Map::to> half;
#pragma GCC unroll 6
  for (int column = 0; column < Map::from; ++column) {
    std::array<V, Map::from> line;
#pragma GCC unroll 6
    for (int row = 0; row < Map::from; ++row) line[row] = read(row, column);
    const std::array<V, Map::to> mapped = Map::apply(line);
#pragma GCC unroll 6
    for (int row = 0; row < Map::to; ++row) half[row][column] = mapped[row];
  }
#pragma GCC unroll 6
  for (int row = 0; row < Map::to; ++row) {
    const std::array<V, Map::to> mapped = Map::apply(half[row]);
#pragma GCC unroll 6
    for (int column = 0; column < Map::to; ++column) write(row, column, mapped[column]);
  }
}

}  // namespace disttrain::kernels::winograd
