#pragma once

#include <doctest/doctest.h>

#include <string>

namespace disttrain::testing {

inline void check_contains(const std::string& text, const std::string& part) {
  CHECK_MESSAGE(text.find(part) != std::string::npos, "no <", part, "> in: ", text);
}

}  // namespace disttrain::testing
