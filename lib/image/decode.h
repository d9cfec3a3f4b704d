#pragma once

#include <functional>
#include <string>

#include "core/file.h"
#include "image/picture.h"

// JPEG, PNG and GIF files, told apart by their content, as upright RGB. Transparency shows grey,
// colour profiles are ignored, and 16-bit values keep their high byte.
namespace disttrain {

inline constexpr int64_t largest_image_file = 1'000'000'000;

bool is_image(std::string_view content);

// Throws an InputError that names `path`.
Picture decode_image(std::string_view content, const fs::path& path);

// The box that `choose` picks for an image of its size, scaled to `size`. Decodes no more of a JPEG
// than that needs.
Picture decode_part(std::string_view content, const fs::path& path,
                    const std::function<Box(Size)>& choose, Size size);

}  // namespace disttrain
