// clang-format off
#include <cstdio>  // jpeglib.h needs it first
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "core/error.h"
#include "core/range.h"
#include "image/codecs.h"

namespace disttrain {
namespace {

std::string message_of(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> text{};
  jpeg->err->format_message(jpeg, text.data());
  return text.data();
}

[[noreturn]] void fail(j_common_ptr jpeg) { throw InputError("{}", message_of(jpeg)); }

// libjpeg would go on, and paint the rest of a cut or corrupt file grey or at random.
void on_message(j_common_ptr jpeg, int /*level*/) {
  const int code = jpeg->err->msg_code;
  if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE) fail(jpeg);
}

int orientation_of(const jpeg_decompress_struct& jpeg) {
  constexpr std::string_view mark("Exif\0\0", 6);
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::span<const uint8_t> data(marker->data, marker->data_length);
    if (data.size() > mark.size() && std::ranges::equal(data.first(mark.size()), mark)) {
      return exif_orientation(data.subspan(mark.size()));
    }
  }
  return 1;
}

// Lets the inverse DCT shrink the image, while the box stays at least as large as wanted.
Box choose_scale(jpeg_decompress_struct& jpeg, const Wish& wish) {
  const Box box = wish.choose({jpeg.image_height, jpeg.image_width});
  const double excess = std::min(box.height / static_cast<double>(wish.size.height),
                                 box.width / static_cast<double>(wish.size.width));
  while (jpeg.scale_denom < 8 && 2 * jpeg.scale_denom <= excess) jpeg.scale_denom *= 2;
  const double by = jpeg.scale_denom;
  return {box.top / by, box.left / by, box.height / by, box.width / by};
}

// The pixels that a filter reads, when it scales this stretch to `outputs`.
Range reach_of(double start, double length, int64_t outputs, int64_t limit) {
  const double margin = length / static_cast<double>(outputs) + 2;
  return {std::max<int64_t>(0, std::lrint(start - margin)),
          std::min<int64_t>(limit, std::lrint(start + length + margin))};
}

// Adobe's files store inks inverted, and in practice all CMYK files are Adobe's.
void cmyk_to_rgb(Picture& picture) {
  uint8_t* pixels = picture.pixels.data();
  for (int64_t at = 0; at < picture.size.area(); ++at) {
    const int black = pixels[4 * at + 3];
    for (int ink = 0; ink < 3; ++ink) {
      pixels[3 * at + ink] = static_cast<uint8_t>((pixels[4 * at + ink] * black + 127) / 255);
    }
  }
  picture.channels = 3;
  picture.pixels.resize(3 * picture.size.area());
}

}  // namespace

RawImage decode_jpeg(std::string_view content, const Wish* wish) {
  RawImage raw;
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = fail;
  errors.emit_message = on_message;
  jpeg_create_decompress(&jpeg);
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> closer(
      &jpeg, jpeg_destroy_decompress);

  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(content.data()), content.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&jpeg, TRUE);
  check_size({jpeg.image_height, jpeg.image_width});
  raw.orientation = orientation_of(jpeg);
  if (jpeg.out_color_space != JCS_CMYK) jpeg.out_color_space = JCS_RGB;
  if (wish != nullptr && raw.orientation <= 1) raw.box = choose_scale(jpeg, *wish);
  jpeg_start_decompress(&jpeg);

  Range rows{0, jpeg.output_height};
  if (raw.box) {
    Box& box = *raw.box;
    rows = reach_of(box.top, box.height, wish->size.height, jpeg.output_height);
    const Range columns = reach_of(box.left, box.width, wish->size.width, jpeg.output_width);
    auto left = static_cast<JDIMENSION>(columns.begin);
    auto width = static_cast<JDIMENSION>(columns.size());
    jpeg_crop_scanline(&jpeg, &left, &width);  // moves `left` back to the edge of a block
    if (rows.begin > 0) jpeg_skip_scanlines(&jpeg, static_cast<JDIMENSION>(rows.begin));
    box.top -= static_cast<double>(rows.begin);
    box.left -= left;
  }

  Picture& picture = raw.picture = {{rows.size(), jpeg.output_width}, jpeg.output_components};
  const int64_t stride = picture.size.width * picture.channels;
  picture.pixels.resize(rows.size() * stride);
  for (int64_t row = 0; row < rows.size(); ++row) {
    JSAMPROW line = &picture.pixels[row * stride];
    jpeg_read_scanlines(&jpeg, &line, 1);
  }
  if (picture.channels == 4) cmyk_to_rgb(picture);
  return raw;
}

}  // namespace disttrain
