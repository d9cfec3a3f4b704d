#include <gif_lib.h>

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "image/codecs.h"

namespace disttrain {
namespace {

int read_bytes(GifFileType* gif, GifByteType* into, int size) {
  auto& rest = *static_cast<std::string_view*>(gif->UserData);
  const size_t count = rest.copy(reinterpret_cast<char*>(into), size);
  rest.remove_prefix(count);
  return static_cast<int>(count);
}

[[noreturn]] void fail(int code) {
  const char* message = GifErrorString(code);
  throw InputError("{}", message != nullptr ? message : "it holds no picture");
}

}  // namespace

// The first frame, on the file's whole canvas.
RawImage decode_gif(std::string_view content) {
  int code = 0;
  const std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif(
      DGifOpen(&content, read_bytes, &code),
      [](GifFileType* file) { DGifCloseFile(file, nullptr); });
  if (!gif) fail(code);
  const auto check = [&](int status) {
    if (status == GIF_ERROR) fail(gif->Error);
  };
  GifRecordType record{};
  GraphicsControlBlock control{0, false, 0, NO_TRANSPARENT_COLOR};
  for (check(DGifGetRecordType(gif.get(), &record)); record == EXTENSION_RECORD_TYPE;
       check(DGifGetRecordType(gif.get(), &record))) {
    GifByteType* block = nullptr;
    check(DGifGetExtension(gif.get(), &code, &block));
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
      DGifExtensionToGCB(block[0], block + 1, &control);
    while (block != nullptr) check(DGifGetExtensionNext(gif.get(), &block));
  }
  if (record != IMAGE_DESC_RECORD_TYPE) fail(0);
  check(DGifGetImageDesc(gif.get()));
  const GifImageDesc& frame = gif->Image;
  const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : gif->SColorMap;
  if (palette == nullptr) fail(D_GIF_ERR_NO_COLOR_MAP);

  const Size size{std::max(gif->SHeight, frame.Top + frame.Height),
                  std::max(gif->SWidth, frame.Left + frame.Width)};
  check_size(size);
  std::vector<GifPixelType> colours(size.area(), std::max(0, control.TransparentColor));
  const auto read_rows = [&](int first, int step) {
    for (int row = first; row < frame.Height; row += step) {
      check(DGifGetLine(gif.get(), colours.data() + (frame.Top + row) * size.width + frame.Left,
                        frame.Width));
    }
  };
  read_rows(0, frame.Interlace ? 8 : 1);
  for (int step = 8; frame.Interlace && step > 1; step /= 2) read_rows(step / 2, step);

  RawImage raw{{size}};
  for (const int index : colours) {
    GifColorType colour = index < palette->ColorCount ? palette->Colors[index] : GifColorType{};
    if (index == control.TransparentColor) colour = {backdrop, backdrop, backdrop};
    raw.picture.pixels.insert(raw.picture.pixels.end(), {colour.Red, colour.Green, colour.Blue});
  }
  return raw;
}

}  // namespace disttrain
