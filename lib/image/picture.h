#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace disttrain {

struct Size {
  int64_t height = 0;
  int64_t width = 0;

  int64_t area() const { return height * width; }
  bool operator==(const Size&) const = default;
};

// Part of a picture, in pixels, which need not be whole.
struct Box {
  double top;
  double left;
  double height;
  double width;

  static Box around(Size size) {
    return {0, 0, static_cast<double>(size.height), static_cast<double>(size.width)};
  }
  bool operator==(const Box&) const = default;
};

// {height, width, channels}.
struct PictureView {
  Size size;
  int64_t channels;
  std::span<const uint8_t> pixels;
};

struct Picture {
  Size size;
  int64_t channels = 3;
  std::vector<uint8_t> pixels{};

  PictureView view() const { return {size, channels, pixels}; }
};

// The box, scaled to `size` by a bilinear filter that widens to avoid aliasing, as Pillow's does.
Picture resample(PictureView picture, Box box, Size size);

}  // namespace disttrain
