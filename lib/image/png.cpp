#include <png.h>

#include <cstring>

#include "core/error.h"
#include "image/codecs.h"

namespace disttrain {
namespace {

class PngReader {
 public:
  explicit PngReader(std::string_view content) : rest_(content) {
    png_set_read_fn(png_, &rest_, [](png_structp png, png_bytep into, size_t size) {
      auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
      if (size > rest.size()) throw InputError("the file is cut short");
      std::memcpy(into, rest.data(), size);
      rest.remove_prefix(size);
    });
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  RawImage read() {
    RawImage raw;
    Picture& picture = raw.picture;
    png_read_info(png_, info_);
    picture.size = {png_get_image_height(png_, info_), png_get_image_width(png_, info_)};
    check_size(picture.size);
    png_set_gamma(png_, 1, 1);  // or a file's own would change the blend with the backdrop
    png_set_expand(png_);
    png_set_strip_16(png_);
    const png_color_16 behind{0, backdrop, backdrop, backdrop, backdrop};
    png_set_background(png_, &behind, PNG_BACKGROUND_GAMMA_SCREEN, /*need_expand=*/0, 1);
    png_set_gray_to_rgb(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);

    picture.pixels.resize(3 * picture.size.area());
    for (int pass = 0; pass < passes; ++pass) {
      for (int64_t row = 0; row < picture.size.height; ++row) {
        png_read_row(png_, &picture.pixels[3 * row * picture.size.width], nullptr);
      }
    }
    png_bytep exif = nullptr;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(png_, info_, &size, &exif) != 0)
      raw.orientation = exif_orientation({exif, size});
    return raw;
  }

 private:
  std::string_view rest_;
  png_structp png_ = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr,
      [](png_structp, png_const_charp message) { throw InputError("{}", message); },
      [](png_structp, png_const_charp) {});
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

RawImage decode_png(std::string_view content) { return PngReader(content).read(); }

}  // namespace disttrain
