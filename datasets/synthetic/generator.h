#pragma once

#include "core/random.h"
#include "data/holdout.h"
#include "data/image_options.h"

namespace disttrain {

// Data with a pattern to learn, from sizes and a seed alone.
struct Generator {
  enum class Kind { classification, regression, table, text, images, ratings, graph };

  Kind kind = Kind::classification;
  int64_t samples = 20'000;
  int64_t test_samples = 2'000;
  int64_t features = 32;
  std::optional<int64_t> id_columns;
  int64_t categories = 1'000;
  int64_t length = 64;
  int64_t classes = 10;
  double noise = 1;
  int64_t image_size = 32;
  int64_t channels = 3;
  int64_t users = 1'000;
  int64_t items = 1'000;
  bool skewed = true;
  int64_t edges = 100'000;
  Holdout holdout;

  int64_t total() const { return samples + test_samples; }
  int64_t id_count() const { return id_columns.value_or(kind == Kind::table ? 8 : 0); }
  double values() const;

  void write_rows(ArrayWriter& arrays) const;
  void write_images(ArrayWriter& arrays, const Arrays* earlier) const;
  void write_events(ArrayWriter& arrays, const Arrays* earlier) const;
  void write_graph(ArrayWriter& arrays) const;

 private:
  Random random(std::string_view purpose) const { return Random(holdout.seed)[purpose]; }
  // An id below `limit` that is `group` modulo `groups` at least a share `often` of the time.
  int64_t pick(Random whether, Random which, int64_t limit, int64_t group, int64_t groups,
               float often = 0.8F) const;
  float fill_features(int64_t row, std::span<float> out) const;
  std::span<int32_t> draw_ids(ArrayWriter& arrays, int64_t per_row, std::string_view purpose) const;
};

}  // namespace disttrain
