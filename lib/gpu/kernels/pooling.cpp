#include "gpu/kernels/pooling.h"

#include <cmath>

#include "gpu/kernels/pack.h"

namespace disttrain::gpu {
namespace {

// Which pack of which pixel a thread has.
struct Spot {
  DISTTRAIN_PORTABLE Spot(int64_t index, int64_t packs, int height, int width)
      : pack(index % packs),
        x(static_cast<int>(index / packs % width)),
        y(static_cast<int>(index / packs / width % height)),
        image(index / packs / width / height) {}

  int64_t pack;
  int x;
  int y;
  int64_t image;
};

// One direction of the windows.
struct Axis {
  explicit Axis(op::Pool pool)
      : kernel(static_cast<int>(pool.kernel)),
        stride(static_cast<int>(pool.stride)),
        padding(static_cast<int>(pool.padding)) {}

  DISTTRAIN_PORTABLE int start(int window) const { return window * stride - padding; }
  DISTTRAIN_PORTABLE std::array<int, 2> pixels(int window, int size) const {
    return {std::max(start(window), 0), std::min(start(window) + kernel, size)};
  }
  DISTTRAIN_PORTABLE std::array<int, 2> windows(int pixel, int count) const {
    return {std::max(pixel + padding - kernel + stride, 0) / stride,
            std::min((pixel + padding) / stride + 1, count)};
  }
  // A window's pixels are numbered row by row.
  DISTTRAIN_PORTABLE Choice place(int y, int x, int window_y, int window_x) const {
    return static_cast<Choice>((y - start(window_y)) * kernel + x - start(window_x));
  }
  DISTTRAIN_PORTABLE float share() const { return 1 / static_cast<float>(kernel * kernel); }

  int kernel;
  int stride;
  int padding;
};

template <class T, int lanes>
void pool_as(const Device& device, Windows all, const void* pixels, void* out) {
  const Axis axis(all.pool);
  const int64_t packs = all.channels / lanes;
  for_each(device, all.images * all.pooled_height * all.pooled_width * packs,
           [=] DISTTRAIN_PORTABLE(int64_t index) {
             const Spot own(index, packs, all.pooled_height, all.pooled_width);
             const auto [top, bottom] = axis.pixels(own.y, all.height);
             const auto [left, right] = axis.pixels(own.x, all.width);
             Floats<lanes> pooled{};
             Pack<Choice, lanes> choices{};
             for (int y = top; y < bottom; ++y) {
               const int64_t line = (own.image * all.height + y) * all.width;
               read_ahead(
                   {left, right}, 1,
                   [&](int64_t x) {
                     return Pack<T, lanes>::read(pixels, ((line + x) * packs + own.pack) * lanes);
                   },
                   [&, top = top, left = left](int64_t x, const Pack<T, lanes>& values) {
                     const Choice place = axis.place(y, static_cast<int>(x), own.y, own.x);
                     for (int lane = 0; lane < lanes; ++lane) {
                       if (!all.pool.takes_max) {
                         pooled[lane] += values[lane] * axis.share();
                       } else if ((y == top && x == left) || values[lane] > pooled[lane] ||
                                  std::isnan(values[lane])) {
                         pooled[lane] = values[lane];
                         choices.values[lane] = place;
                       }
                     }
                   });
             }
             store<lanes, T>(pooled, out, index * lanes);
             if (all.choices != nullptr)
               reinterpret_cast<Pack<Choice, lanes>*>(all.choices)[index] = choices;
           });
}

// Each pixel gathers from the windows that it lies in.
template <class T, int lanes>
void undo_pool_as(const Device& device, Windows all, const void* gradient, void* x_gradient) {
  const Axis axis(all.pool);
  const int64_t packs = all.channels / lanes;
  for_each(device, all.images * all.height * all.width * packs,
           [=] DISTTRAIN_PORTABLE(int64_t index) {
             const Spot own(index, packs, all.height, all.width);
             const auto [top, bottom] = axis.windows(own.y, all.pooled_height);
             const auto [left, right] = axis.windows(own.x, all.pooled_width);
             Floats<lanes> sum{};
             for (int y = top; y < bottom; ++y) {
               const int64_t line = (own.image * all.pooled_height + y) * all.pooled_width;
               for (int x = left; x < right; ++x) {
                 const int64_t at = ((line + x) * packs + own.pack) * lanes;
                 const auto values = Pack<T, lanes>::read(gradient, at);
                 const auto choices = Pack<Choice, lanes>::read(all.choices, at);
                 const Choice place = axis.place(own.y, own.x, y, x);
                 for (int lane = 0; lane < lanes; ++lane) {
                   if (!all.pool.takes_max)
                     sum[lane] += values[lane] * axis.share();
                   else if (choices.values[lane] == place)
                     sum[lane] += values[lane];
                 }
               }
             }
             store<lanes, T>(sum, x_gradient, index * lanes);
           });
}

}  // namespace

void pool(const Device& device, Windows windows, const void* x, void* out) {
  with_packs(windows.format, windows.channels, {x, out},
             [&]<class T, int lanes> { pool_as<T, lanes>(device, windows, x, out); });
}

void undo_pool(const Device& device, Windows windows, const void* gradient, void* x_gradient) {
  with_packs(windows.format, windows.channels, {gradient, x_gradient}, [&]<class T, int lanes> {
    undo_pool_as<T, lanes>(device, windows, gradient, x_gradient);
  });
}

}  // namespace disttrain::gpu
