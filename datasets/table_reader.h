#pragma once

#include "data/holdout.h"
#include "data/reader.h"
#include "features/options.h"
#include "features/raw_table.h"
#include "table/table.h"

namespace disttrain {

// Labelled rows. Presets and texts are tables with other defaults, or other ways to find the files.
class TableReader : public Reader {
 public:
  void declare(Options& options) override;
  void check() const override;
  std::vector<fs::path> sources() const override;
  void parse(ArrayWriter& arrays, const Arrays* earlier) const override;
  std::unique_ptr<Dataset> open(const Arrays& arrays) const override;
  std::unique_ptr<RawInput> open_raw(const RawRequest& request) const override;
  Words options_of_open() const override { return {"shuffle_mb"}; }

  // The files under `path`, each with its part, training files first.
  virtual std::vector<TableFile> locate(const fs::path& path, const std::string& key,
                                        std::vector<Remark>& remarks) const;

 protected:
  // All but the options of the features.
  void declare_rows(Options& options);
  virtual FeatureOptions features_of(const Table& /*table*/) const { return features_; }

  // `anchors` are columns by which its header is known.
  Table read_raw(const std::vector<TableFile>& files, Words anchors,
                 const RawRequest& request) const;
  std::string raw_label(const Table& table, const RawRequest& request) const;

  LabelOptions labels_;
  FeatureOptions features_;
  Conventions conventions_;

 private:
  std::vector<TableFile> files(std::vector<Remark>& remarks) const;

  fs::path path_;
  fs::path test_path_;
  Holdout holdout_;
  double shuffle_mb_ = 256;
};

// A folder's train.txt, since the test.txt beside it has no labels; or else the path itself.
fs::path criteo_file(const fs::path& path);

}  // namespace disttrain
