#include <set>

#include "tests/support/check.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

std::string idx(const std::vector<uint32_t>& shape, const std::vector<uint8_t>& values) {
  std::string file{0, 0, 8, static_cast<char>(shape.size())};
  for (const uint32_t extent : shape) {
    for (const int shift : {24, 16, 8, 0}) file += static_cast<char>(extent >> shift);
  }
  return file + std::string(values.begin(), values.end());
}

struct Images : TempFolder {
  Images() {
    write("train-images-idx3-ubyte", idx({2, 1, 2}, {0, 200, 200, 0}));
    write("train-labels-idx1-ubyte", idx({2}, {0, 2}));
    write("t10k-images.idx3-ubyte", idx({1, 1, 2}, {50, 250}));
    write("t10k-labels.idx1-ubyte", idx({1}, {1}));
  }

  Job job(const std::string& more = "") const {
    return make_job(R"({"model": "mlp", "dataset": {"type": "idx", "path": ".")" + more + "}}",
                    path());
  }
};

TEST_CASE("idx: pixels are normalised by the training part alone") {
  const Job job = Images().job(R"(, "augment": {"flip": true, "pad": 1})");
  Batch batch;
  job.dataset->fill({Split::test, {0, 1}}, batch);
  CHECK(batch.inputs[0].values[0] == doctest::Approx(-0.5));
  CHECK(batch.inputs[0].values[1] == doctest::Approx(1.5));
  CHECK(batch.labels == std::vector<float>{1});
  CHECK(job.graph.signature.outputs == 3);

  std::set<std::pair<bool, bool>> views;  // of one lit pixel: left, right, or shifted out
  for (int epoch = 0; epoch < 100; ++epoch) {
    job.dataset->fill({Split::train, {0, 2}, Random(epoch)}, batch);
    const auto pixels = batch.inputs[0].values.subspan(batch.samples[0] == 0 ? 0 : 2);
    views.emplace(pixels[0] > 0, pixels[1] > 0);
  }
  CHECK(views.size() == 3);
}

TEST_CASE("idx: a header that lies is refused without believing it") {
  const auto fault = [](const std::string& name, const std::string& content) {
    const Images images;
    images.write(name, content);
    return refusal([&] { images.job(); });
  };
  const std::string name = "train-images-idx3-ubyte";
  check_contains(fault(name, idx({4'000'000'000, 1000, 1000}, {1})), "but it has 1");
  check_contains(fault(name, idx({~0U, ~0U, ~0U}, {})), "no usable size");
  check_contains(fault(name, idx({2, 1, 2}, {1, 2, 3, 4, 5})), "but it has more");
  check_contains(fault(name, idx({1, 1, 2}, {1, 2})), "has 1 images, but");
  check_contains(fault(name, idx({2, 1, 1}, {1, 2})), "differ in size");
  check_contains(fault(name, "<html>"), "not an IDX file");
}

}  // namespace
}  // namespace disttrain::testing
