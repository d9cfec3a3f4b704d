#include <doctest/doctest.h>

#include "tests/support/files.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

TEST_CASE("cache: data is parsed once and again when stale or damaged") {
  const TempFolder folder;
  const fs::path source = folder.write("u.data", "1 1 5 1\n1 2 5 2\n2 3 5 1\n");
  const auto data = [&] {
    return make_job(R"({"model": "ncf", "dataset": {"type": "ratings", "path": "u.data"}})",
                    folder.path())
        .data;
  };
  const CachedData first = data();
  const auto written = fs::last_write_time(first.file);
  CHECK(fs::last_write_time(data().file) == written);

  flip_byte(first.file, 9);
  CHECK(Checksum::of_file(data().file) == first.checksum);

  // Neither the size nor the modification time gives this change away.
  const auto modified = fs::last_write_time(source);
  folder.write("u.data", "1 1 5 3\n1 2 5 2\n2 3 5 1\n");
  fs::last_write_time(source, modified);
  CHECK(data().checksum != first.checksum);
}

}  // namespace
}  // namespace disttrain::testing
