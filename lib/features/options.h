#pragma once

#include <optional>

#include "config/options.h"

// What the user says of a table's columns.
namespace disttrain {

enum class Role { numeric, categorical, multi_valued, text, date, ignored };

// How some columns are prepared. What is left unset is chosen from the data.
struct Transform : Configurable {
  enum class Pool { automatic, mean, sum, sqrtn };

  std::optional<bool> normalize;
  std::optional<bool> log;
  std::optional<int64_t> buckets;
  std::vector<double> boundaries;

  fs::path vocabulary;
  std::optional<int64_t> min_count;
  std::optional<int64_t> max_size;
  std::optional<int64_t> hash;

  std::string separator;
  Pool pooling = Pool::automatic;
  std::optional<int64_t> max_length;

  Words parts;

  void declare(Options& options) override;
  void check() const override;

  // The roles that its options are for, likeliest first; none if no option is set.
  std::vector<Role> roles() const;
  // Takes from `other` what is unset here.
  void fill_from(const Transform& other);
};

struct FeatureOptions {
  Words numeric;
  Words categorical;
  Words multi_valued;
  Words text;
  Words dates;
  Words ignore;
  Named<Transform> transforms;
  std::vector<Words> crosses;
  int64_t cross_size = 10'000;

  void declare(Options& options);
  void check() const;
  std::vector<fs::path> vocabulary_files() const;

  // Columns are given by their keys. In both, an exact name goes before any pattern.
  std::optional<Role> role_of(const std::string& column) const;
  Transform transform_of(const std::string& column) const;

  // Throws unless every name and pattern stands for some of these columns.
  void check_against(const Words& columns) const;
  // Throws unless every transform has a column whose role it suits.
  void check_against(const Named<Role>& roles) const;
};

struct LabelOptions {
  enum class Task { automatic, regression, binary, multiclass };

  std::string label;
  Task task = Task::automatic;
  bool normalize_label = true;
  std::string weight;
  std::string split;

  void declare(Options& options);
  static Words usual_names() { return {"label", "target", "class", "y"}; }
};

}  // namespace disttrain
