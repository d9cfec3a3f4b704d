#include "image/decode.h"

#include <algorithm>

#include "core/error.h"
#include "image/codecs.h"

namespace disttrain {
namespace {

constexpr std::string_view jpeg_mark = "\xFF\xD8\xFF";
constexpr std::string_view png_mark = "\x89PNG";
constexpr std::string_view gif_mark = "GIF8";

// Orientations 5 to 8 swap the axes, and then 2 to 8 mirror one or both.
Picture upright(Picture stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const auto [height, width] = stored.size;
  const bool swaps = orientation > 4;
  const bool mirrors_x = orientation == 2 || orientation == 3 || orientation > 6;
  const bool mirrors_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Picture turned{swaps ? Size{width, height} : stored.size, 3, stored.pixels};
  uint8_t* out = turned.pixels.data();
  for (int64_t row = 0; row < turned.size.height; ++row) {
    for (int64_t column = 0; column < turned.size.width; ++column) {
      int64_t y = swaps ? column : row;
      int64_t x = swaps ? row : column;
      if (mirrors_y) y = height - 1 - y;
      if (mirrors_x) x = width - 1 - x;
      out = std::copy_n(&stored.pixels[(y * width + x) * 3], 3, out);
    }
  }
  return turned;
}

RawImage decode(std::string_view content, const fs::path& path, const Wish* wish) {
  try {
    if (!is_image(content)) throw InputError("it is not a JPEG, PNG or GIF file");
    RawImage raw = content.starts_with(jpeg_mark)  ? decode_jpeg(content, wish)
                   : content.starts_with(png_mark) ? decode_png(content)
                                                   : decode_gif(content);
    raw.picture = upright(std::move(raw.picture), raw.orientation);
    return raw;
  } catch (const InputError& error) {
    throw InputError("cannot decode {}: {}", path.string(), error.what());
  }
}

}  // namespace

void check_size(Size size) {
  constexpr int64_t most_pixels = 200'000'000;
  if (size.area() > 0 && size.area() <= most_pixels) return;
  throw InputError("it has {} x {} pixels, and the limit is 200 million", size.width, size.height);
}

int exif_orientation(std::span<const uint8_t> tiff) {
  constexpr size_t orientation_tag = 0x112;
  constexpr size_t entry_size = 12;
  const auto number = [&](size_t at, size_t bytes) {
    size_t value = 0;
    for (size_t i = 0; i < bytes && at + bytes <= tiff.size(); ++i) {
      value = value << 8 | tiff[at + (tiff[0] == 'M' ? i : bytes - 1 - i)];
    }
    return value;
  };
  const size_t directory = number(4, 4);
  for (size_t entry = 0; entry < number(directory, 2); ++entry) {
    const size_t at = directory + 2 + entry * entry_size;
    if (number(at, 2) == orientation_tag) return static_cast<int>(number(at + 8, 2));
  }
  return 1;
}

bool is_image(std::string_view content) {
  return content.starts_with(jpeg_mark) || content.starts_with(png_mark) ||
         content.starts_with(gif_mark);
}

Picture decode_image(std::string_view content, const fs::path& path) {
  return decode(content, path, nullptr).picture;
}

Picture decode_part(std::string_view content, const fs::path& path,
                    const std::function<Box(Size)>& choose, Size size) {
  const Wish wish{choose, size};
  const RawImage raw = decode(content, path, &wish);
  return resample(raw.picture.view(), raw.box ? *raw.box : choose(raw.picture.size), size);
}

}  // namespace disttrain
