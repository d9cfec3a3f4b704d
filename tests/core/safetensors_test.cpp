#include "core/safetensors.h"

#include <cstring>

#include "tests/support/check.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

std::string with_header(const std::string& header, size_t data_bytes) {
  std::string file(8, '\0');
  const uint64_t length = header.size();
  std::memcpy(file.data(), &length, sizeof length);
  return file + header + std::string(data_bytes, '\0');
}

TEST_CASE("safetensors: what is streamed in reads back and matches its checksum") {
  const TempFolder folder;
  const std::vector<float> values{1, 2, 3, 4, 5, 6, 7};
  SafetensorsWriter writer(folder / "f",
                           {{"b", "F32", {2, 3}}, {"none", "F32", {0}}, {"a", "F32", {1}}});
  writer.append(std::as_bytes(std::span(values).first(4)));
  CHECK_THROWS(writer.finish());
  writer.append(std::as_bytes(std::span(values).last(3)));
  CHECK(writer.finish() == Checksum::of_file(folder / "f"));
  CHECK(read_weights(folder / "f") == Weights{{"a", {7}}, {"b", {1, 2, 3, 4, 5, 6}}, {"none", {}}});
}

TEST_CASE("safetensors: a header that does not fit its file is refused") {
  const TempFolder folder;
  const auto open = [&](const std::string& content) {
    return refusal([&] { const SafetensorsFile file(folder.write("f", content)); });
  };
  const auto tensor = [](const std::string& shape) {
    return R"({"w": {"dtype": "F32", "data_offsets": [0, 8], "shape": )" + shape + "}}";
  };
  CHECK(open(with_header(tensor("[2]"), 8)).empty());
  check_contains(open(with_header(tensor("[2]"), 7)), "does not fit");
  check_contains(open(with_header(tensor("[3]"), 8)), "does not fit");
  check_contains(open(with_header(tensor("[4611686018427387906]"), 8)), "does not fit");
  check_contains(open(with_header(R"({"w": 1})", 0)), "malformed");
  check_contains(open("not a model at all"), "not a safetensors file");
  check_contains(open("abc"), "cut short");
}

}  // namespace
}  // namespace disttrain::testing
