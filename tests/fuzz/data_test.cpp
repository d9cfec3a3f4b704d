#include <nlohmann/json.hpp>

#include "data/cache.h"
#include "image/decode.h"
#include "tests/fuzz/mutate.h"
#include "tests/support/pictures.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

using namespace std::string_literals;
using Files = std::vector<std::pair<std::string, std::string>>;

// With one of the files changed, the data must be refused or else give a batch.
void fuzz_reader(const std::string& model, const std::string& dataset, const Files& files) {
  const TempFolder folder;
  const auto read = [&] {
    const Job job = make_job(fmt::format(R"({{"model": "{}", "dataset": {{{}}}}})", model, dataset),
                             folder.path());
    CHECK(whole(job, Split::train).rows() > 0);
  };
  for (const auto& [name, content] : files) folder.write(name, content);
  read();
  CHECK(fuzz([&](Random random) {
          for (const auto& [name, content] : files) folder.write(name, content);
          const auto& [name, content] = files[random["file"].below(std::ssize(files))];
          folder.write(name, mutate_bytes(content, random));
          read();
        }) > 0);
}

TEST_CASE("fuzz: IDX files") {
  fuzz_reader(
      "mlp", R"("type": "idx", "path": ".", "validation": 0)",
      {{"train-images-idx3-ubyte", "\0\0\x08\x03\0\0\0\x03\0\0\0\x02\0\0\0\x02"s + "abcdefghijkl"},
       {"train-labels-idx1-ubyte", "\0\0\x08\x01\0\0\0\x03\0\x01\x02"s}});
}

TEST_CASE("fuzz: CIFAR batches") {
  fuzz_reader("mlp", R"("type": "cifar", "path": ".", "validation": 0)",
              {{"data_batch_1.bin", std::string(3073, 1) + std::string(3073, 2)}});
}

TEST_CASE("fuzz: tables") {
  fuzz_reader("deepfm", R"("type": "table", "path": "t.csv", "label": "y")",
              {{"t.csv", rows_of("x,kind,day,tags,y", 24, [](int i) {
                  return fmt::format("{0}.5,\"k {1}\",2026-03-{2:02},a|t{1},{3}", i, i % 3, i + 1,
                                     i % 2);
                })}});
}

TEST_CASE("fuzz: events") {
  fuzz_reader("ncf", R"("type": "ratings", "path": "events.csv")",
              {{"events.csv", rows_of("user,item,timestamp", 24, [](int i) {
                  return fmt::format("u{},{},{}", i % 5, i % 13, i);
                })}});
  std::string negatives;
  for (int item = 4; item < 103; ++item) negatives += fmt::format("\t{}", item);
  fuzz_reader("ncf", R"("type": "ratings", "path": ".")",
              {{"a.train.rating", "0\t0\t5\t1\n0\t1\t5\t2\n1\t2\t4\t3\n1\t3\t4\t3\n"},
               {"a.test.rating", "0\t2\t5\t9\n1\t0\t5\t9\n"},
               {"a.test.negative", "(0,2)" + negatives + "\n(1,0)" + negatives}});
}

TEST_CASE("fuzz: graphs") {
  fuzz_reader("sage", R"("type": "graph", "path": ".", "validation": 0)",
              {{"nodes.csv", "id,x,label\na,1,p\nb,2,q\nc,4,p\nd,0,\n"},
               {"edges.csv", "source,target\na,b\na,c\nd,a\n"}});
  fuzz_reader("gcn", R"("type": "graph", "path": ".", "validation": 0)",
              {{"raw/node-feat.csv", "1,0\n0,1\n1,1\n"},
               {"raw/node-label.csv", "0\n1\n2\n"},
               {"raw/edge.csv", "0,1\n1,2\n"}});
}

TEST_CASE("fuzz: pictures") {
  const Picture picture = gradient({9, 13}, 40);
  for (const std::string& content : {as_png(picture), as_jpeg(picture, 6)}) {
    CHECK(fuzz([&](Random random) {
            const std::string changed = mutate_bytes(content, random);
            if (is_image(changed)) decode_image(changed, "picture");
          }) > 0);
  }
}

TEST_CASE("fuzz: a damaged cache gives the same data") {
  const TableFolder folder(
      rows_of("x,y", 20, [](int i) { return fmt::format("{},{}", i, i % 2); }));
  const std::string checksum = folder.job().data.checksum;
  const double refused = fuzz([&](Random random) {
    std::vector<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(cache_folder() / "data")) {
      if (entry.is_regular_file() && entry.file_size() > 0) files.push_back(entry.path());
    }
    for (int64_t index = 0; index < std::ssize(files); ++index) {
      if (random["files"][index].below(3) == 0) continue;
      folder.write(files[index], mutate_bytes(read_file(files[index]), random[index]));
    }
    CHECK(folder.job().data.checksum == checksum);
  });
  CHECK(refused == 0);
}

}  // namespace
}  // namespace disttrain::testing
