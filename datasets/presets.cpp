// Published tables whose files have no header.
#include "datasets/catalogue.h"
#include "datasets/table_reader.h"
#include "table/folders.h"

namespace disttrain {
namespace {

class CriteoReader : public TableReader {
 public:
  CriteoReader() {
    labels_.label = "label";
    labels_.task = LabelOptions::Task::binary;
    conventions_.columns = {"label"};
    for (int number = 1; number <= 13; ++number)
      conventions_.columns.push_back(fmt::format("I{}", number));
    for (int number = 1; number <= 26; ++number)
      conventions_.columns.push_back(fmt::format("C{}", number));
    features_.numeric = {"I[0-9]*"};
    features_.categorical = {"C[0-9]*"};
    Transform& all = features_.transforms.emplace_back("*", Transform()).second;
    all.log = true;
    all.min_count = 10;
  }

  std::vector<TableFile> locate(const fs::path& path, const std::string& key,
                                std::vector<Remark>& remarks) const override {
    return TableReader::locate(criteo_file(path), key, remarks);
  }
};

class AdultReader : public TableReader {
 public:
  AdultReader() {
    labels_.label = "income";
    conventions_.columns = {"age",
                            "workclass",
                            "fnlwgt",
                            "education",
                            "education_num",
                            "marital_status",
                            "occupation",
                            "relationship",
                            "race",
                            "sex",
                            "capital_gain",
                            "capital_loss",
                            "hours_per_week",
                            "native_country",
                            "income"};
    features_.ignore = {"fnlwgt"};  // the census's sampling weight
    features_.transforms.emplace_back("capital_*", Transform()).second.log = false;
  }

  std::vector<TableFile> locate(const fs::path& path, const std::string& key,
                                std::vector<Remark>& remarks) const override {
    const fs::path train = file_ending(path, "adult.data");
    if (train.empty()) return TableReader::locate(path, key, remarks);
    const fs::path test = file_ending(path, "adult.test");
    if (test.empty()) return {{train}};
    return {{train}, {test, Split::test}};
  }
};

}  // namespace

fs::path criteo_file(const fs::path& path) {
  const fs::path train = file_ending(path, "train.txt");
  return train.empty() ? path : train;
}

std::unique_ptr<Reader> make_criteo_reader() { return std::make_unique<CriteoReader>(); }
std::unique_ptr<Reader> make_adult_reader() { return std::make_unique<AdultReader>(); }

}  // namespace disttrain
