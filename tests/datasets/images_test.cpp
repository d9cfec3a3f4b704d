#include <set>

#include "tests/support/check.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"
#include "tests/support/pictures.h"

namespace disttrain::testing {
namespace {

Job job_on(const TempFolder& folder, const std::string& type, const std::string& more = "",
           const std::string& model = "mlp") {
  return make_job(fmt::format(R"({{"model": "{}", "dataset": {{"type": "{}", "path": "."{}}}}})",
                              model, type, more),
                  folder.path());
}

TEST_CASE("images: folders by class with parts above them and strays among them") {
  const TempFolder folder;
  folder.write("train/cat/1.jpg", as_jpeg(gradient({20, 30}, 0)));
  folder.write("train/cat/deeper/wrong.JPG", as_png(gradient({50, 20}, 0)));
  folder.write("train/ant/no suffix", as_png(gradient({20, 20}, 255)));
  folder.write("train/ant/Thumbs.db", "junk");
  folder.write("train/ant/._hidden.jpg", "junk");
  folder.write("val/cat/1.png", as_png(gradient({9, 9}, 0)));
  folder.write("test/ant/1.png", as_png(gradient({99, 99}, 255)));
  const Job job = job_on(folder, "images");
  CHECK(job.train_size() == 3);
  CHECK(ids_of(job, "class") == Words{"ant", "cat"});
  CHECK(job.graph.signature.inputs[0].shape == Shape{3, 20, 20});
  CHECK(whole(job, Split::validation).labels == std::vector<float>{1});
  CHECK(whole(job, Split::test).inputs[0].values[2] ==
        doctest::Approx(std::sqrt(4.0)).epsilon(0.01));
  check_contains(remarks_of(job), "1 stray file: train/ant/Thumbs.db");

  const Job imagenet = job_on(folder, "images", "", "resnet18");
  CHECK(imagenet.graph.signature.inputs[0].shape == Shape{3, 224, 224});
  const Batch centre =
      whole(imagenet, Split::test);  // whose left edge is a sixteenth of the way in
  CHECK(centre.inputs[0].values[0] == doctest::Approx((0.0625 - 0.485) / 0.229).epsilon(0.02));
  CHECK(centre.inputs[0].values[2] == doctest::Approx((1 - 0.406) / 0.225));
  CHECK((whole(imagenet, Split::train, 1).inputs[0].storage ==
         whole(imagenet, Split::train, 1).inputs[0].storage));

  folder.write("train/cat/cut.jpg", as_jpeg(gradient({90, 90}, 0)).substr(0, 800));
  check_contains(refusal([&] { job_on(folder, "images"); }), "train/cat/cut.jpg: Premature end");
}

TEST_CASE("images: a class may be named train and each augmentation does what it says") {
  const TempFolder folder;
  folder.write("train/1.png", as_png(gradient({8, 8}, 255)));
  folder.write("ship/1.png", as_png(gradient({8, 8}, 255)));
  // The top left pixel's red and blue, from 0 to 255, over many epochs.
  const auto corners = [&](const std::string& augment) {
    const Job job = job_on(
        folder, "images",
        R"(, "validation": 0, "mean": [0, 0, 0], "std": [1, 1, 1], "augment": {)" + augment + "}");
    std::set<std::pair<long, long>> seen;
    for (int epoch = 0; epoch < 100; ++epoch) {
      const Batch batch = whole(job, Split::train, epoch);
      seen.emplace(std::lround(255 * batch.inputs[0].values[0]),
                   std::lround(255 * batch.inputs[0].values[2]));
    }
    return seen;
  };
  using Seen = std::set<std::pair<long, long>>;
  CHECK(corners("") == Seen{{0, 255}});
  CHECK(corners(R"("flip": true)") == Seen{{0, 255}, {223, 255}});
  CHECK(corners(R"("translate": 1)") == Seen{{0, 255}, {31, 255}});
  CHECK(corners(R"("pad": 1)") == Seen{{0, 0}, {0, 255}, {31, 255}});
  CHECK(corners(R"("resized_crop": true)").size() > 5);
}

TEST_CASE("cifar: batches of planes with one label or two") {
  const auto record = [](const std::string& labels, char red) {
    return labels + std::string(1024, red) + std::string(1024, 20) + std::string(1024, 30);
  };
  const TempFolder ten;
  ten.write("data_batch_1.bin", record("\1", 0) + record("\7", 0));
  ten.write("data_batch_2.bin", record("\3", 0));
  ten.write("test_batch.bin", record("\7", 10));
  const Job job = job_on(ten, "cifar", R"(, "mean": [0, 0, 0], "std": [1, 1, 1])");
  const Batch test = whole(job, Split::test);
  CHECK(job.train_size() == 3);
  CHECK(ids_of(job, "class")[static_cast<size_t>(test.labels[0])] == "7");
  for (const int channel : {0, 1, 2})
    CHECK(255 * test.inputs[0].values[3 + channel] == doctest::Approx(10 + 10 * channel));
  ten.write("test_batch.bin", record("\7", 10) + "\1");
  check_contains(refusal([&] { job_on(ten, "cifar"); }), "test_batch.bin: record 2 is cut short");

  const TempFolder hundred;
  hundred.write("train.bin", record("\1\x50", 0) + record("\2\x09", 0));
  CHECK(ids_of(job_on(hundred, "cifar"), "class") == Words{"9", "80"});
  CHECK(ids_of(job_on(hundred, "cifar", R"(, "coarse": true)"), "class") == Words{"1", "2"});
}

TEST_CASE("text: folders of files and a table give the same data") {
  const TempFolder files;
  files.write("train/neg/1.txt", "Bad, bad film");
  files.write("train/pos/1.txt", "Good film,\ngood.");
  files.write("train/unsup/1.txt", "unknown unknown");
  files.write("train/urls.txt", "");
  files.write("test/pos/1.txt", "A good film, a good film");
  const Job job = job_on(files, "text", R"(, "max_length": 4)", "sentiment");
  CHECK(ids_of(job, "column.text") == Words{"bad", "film", "good"});
  CHECK(ids_of(job, "class") == Words{"neg", "pos"});
  CHECK(whole(job, Split::test).inputs[0].ids == std::vector<int64_t>{1, 4, 3, 1});

  const TempFolder table;
  table.write("train.csv", "id,label,text\n1,neg,\"Bad, bad film\"\n2,pos,\"Good film,\ngood.\"\n");
  table.write("test.csv", "id,label,text\n3,pos,\"A good film, a good film\"\n");
  CHECK(job_on(table, "text", R"(, "max_length": 4)", "sentiment").data.checksum ==
        job.data.checksum);
}

}  // namespace
TEST_CASE("images: a part is never a class and a picture of another format is named") {
  for (const auto& [train, test] : {std::pair{"seg_train/", "seg_test/"}, {"", "test/"}}) {
    const TempFolder folder;
    for (const char* name : {"a/1.png", "b/1.png"}) {
      for (const std::string part : {train, test})
        folder.write(part + name, as_png(gradient({4, 4}, 0)));
    }
    const auto job = [&] {
      return make_job(R"({"model": "mlp", "dataset": {"type": "images", "path": "."}})",
                      folder.path());
    };
    CHECK(ids_of(job(), "class") == Words{"a", "b"});
    CHECK(job().dataset->size(Split::test) == 2);
    folder.write(train + std::string("c/1.bmp"), "BM");
    check_contains(refusal(job), "c/1.bmp");
  }
}

}  // namespace disttrain::testing
