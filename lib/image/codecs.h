#pragma once

#include <optional>

#include "image/decode.h"

// One function a format. The C libraries report errors through callbacks, from which we throw.
namespace disttrain {

// What the caller wants of an image, if not all of it.
struct Wish {
  const std::function<Box(Size)>& choose;
  Size size;
};

// What shows through transparency: a grey, so that neither black nor white strokes vanish.
inline constexpr uint8_t backdrop = 128;

struct RawImage {
  Picture picture;
  int orientation = 1;       // EXIF's, yet to be applied
  std::optional<Box> box{};  // where the wish lies in `picture`, if the codec acted on it
};

RawImage decode_jpeg(std::string_view content, const Wish* wish);
RawImage decode_png(std::string_view content);
RawImage decode_gif(std::string_view content);

// Refuses a size past the limit, before any memory is taken for it.
void check_size(Size size);

// From the TIFF structure of an EXIF block; 1 if it has none.
int exif_orientation(std::span<const uint8_t> tiff);

}  // namespace disttrain
