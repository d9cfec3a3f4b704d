#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

#include "tests/support/files.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const disttrain::testing::TempFolder cache;
  ::setenv("DISTTRAIN_CACHE", cache.path().c_str(), 1);
  return doctest::Context(argc, argv).run();
}
