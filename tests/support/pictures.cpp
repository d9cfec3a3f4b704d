#include "tests/support/pictures.h"

#include <doctest/doctest.h>
#include <png.h>
// clang-format off
#include <cstdio>  // jpeglib.h needs it first
#include <jpeglib.h>
// clang-format on

#include <cstdlib>

namespace disttrain::testing {

Picture gradient(Size size, uint8_t blue) {
  Picture picture{size};
  for (int64_t y = 0; y < size.height; ++y) {
    for (int64_t x = 0; x < size.width; ++x) {
      picture.pixels.insert(picture.pixels.end(),
                            {static_cast<uint8_t>(255 * x / size.width),
                             static_cast<uint8_t>(255 * y / size.height), blue});
    }
  }
  return picture;
}

std::string as_png(const Picture& picture) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = picture.size.width;
  image.height = picture.size.height;
  image.format = picture.channels == 2   ? PNG_FORMAT_GA
                 : picture.channels == 4 ? PNG_FORMAT_RGBA
                                         : PNG_FORMAT_RGB;
  std::string file(2 * picture.pixels.size() + 1000, '\0');
  size_t size = file.size();
  REQUIRE(png_image_write_to_memory(&image, file.data(), &size, 0, picture.pixels.data(), 0,
                                    nullptr) != 0);
  return file.substr(0, size);
}

std::string as_jpeg(const Picture& picture, uint8_t orientation) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_width = picture.size.width;
  jpeg.image_height = picture.size.height;
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 95, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  const std::vector<uint8_t> exif{'E', 'x', 'i', 'f',  0, 0, 'M', 'M', 0, 42, 0, 0,           0, 8,
                                  0,   1,   1,   0x12, 0, 3, 0,   0,   0, 1,  0, orientation, 0, 0};
  jpeg_write_marker(&jpeg, JPEG_APP0 + 1, exif.data(), exif.size());
  for (int64_t y = 0; y < picture.size.height; ++y) {
    auto* row = const_cast<uint8_t*>(&picture.pixels[3 * y * picture.size.width]);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(bytes, bytes + size);
  std::free(bytes);
  return file;
}

double mean_difference(const Picture& a, const Picture& b) {
  REQUIRE((a.size == b.size));
  double sum = 0;
  for (size_t i = 0; i < a.pixels.size(); ++i) sum += std::abs(a.pixels[i] - b.pixels[i]);
  return sum / static_cast<double>(a.pixels.size());
}

}  // namespace disttrain::testing
