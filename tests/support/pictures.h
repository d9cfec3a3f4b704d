#pragma once

#include <string>

#include "image/picture.h"

namespace disttrain::testing {

// Smooth gradients, with `blue` all over.
Picture gradient(Size size, uint8_t blue);

std::string as_png(const Picture& picture);
std::string as_jpeg(const Picture& picture, uint8_t orientation = 1);

double mean_difference(const Picture& a, const Picture& b);

}  // namespace disttrain::testing
