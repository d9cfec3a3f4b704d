#include <algorithm>
#include <cmath>

#include "data/examples.h"
#include "data/interactions.h"
#include "data/node_graph.h"
#include "datasets/catalogue.h"

namespace disttrain {
namespace {

constexpr double most_values = 2e9;

// In [0, limit), log-uniform: a few are hot and most are rare, as in real logs.
int64_t skewed(Random random, int64_t limit) {
  const auto draw = static_cast<int64_t>(std::pow(limit + 1, double{random.uniform()}));
  return std::min(draw, limit) - 1;
}

// Moves `id` to the nearest id that is `group` modulo `groups`, most of the time.
int64_t mostly_within(Random random, int64_t id, int64_t group, int64_t groups, int64_t limit) {
  const int64_t moved = id - id % groups + group;
  return random.uniform() < 0.8F && moved < limit ? moved : id;
}

class SyntheticReader : public Reader {
 public:
  void declare(Options& options) override {
    constexpr Bounds count{.min = 1, .max = 2e8};
    options.add_choice("kind", kind_, "What to generate.",
                       {"classification", "regression", "images", "ratings", "graph"});
    options.add("samples", samples_, "Training rows, images or nodes; for ratings, events.", count);
    options.add("test_samples", test_samples_,
                "Test rows, images or nodes. Ratings hold out one item a user instead.",
                {.max = 1e8});
    options.add("features", features_, "Width of a row or a node.", count);
    options.add("classes", classes_, "Classes of rows, images or nodes.", {.min = 2, .max = 1e6});
    options.add("noise", noise_, "Scales the noise that hides the pattern.", {.max = 1e3});
    options.add("image_size", image_size_, "Height and width of an image.",
                {.min = 1, .max = 4096});
    options.add("channels", channels_, "Channels of an image.", {.min = 1, .max = 64});
    options.add("augment", augmentation_, "Random changes to training images.");
    options.add("users", users_, "Users, for ratings.", count);
    options.add("items", items_, "Items, for ratings.", {.min = 2, .max = 2e8});
    options.add("skewed", skewed_,
                "A few items or nodes are hot, as in real logs; or else all are alike.");
    declare_negatives(options, negatives_);
    options.add("edges", edges_, "Edges, for a graph.", {.max = 2e8});
    holdout_.declare(options);
  }

  void check() const override {
    if (kind_ != Kind::ratings &&
        static_cast<double>(total()) * static_cast<double>(width()) > most_values) {
      throw OptionError("samples", "that is more than the limit of {:g} values", most_values);
    }
  }

  std::vector<fs::path> sources() const override { return {}; }

  void parse(ArrayWriter& arrays) const override {
    if (kind_ == Kind::ratings) return write_interactions(interactions(), holdout_, arrays);
    if (kind_ == Kind::graph) return write_node_graph(graph(), Normalize::none, holdout_, arrays);
    write_examples(examples(), holdout_, arrays);
  }

  std::unique_ptr<Dataset> open(const Arrays& arrays) const override {
    if (kind_ == Kind::ratings) return open_interactions(arrays, negatives_);
    return kind_ == Kind::graph ? open_node_graph(arrays) : open_examples(arrays, augmentation_);
  }

 private:
  enum class Kind { classification, regression, images, ratings, graph };

  int64_t total() const { return samples_ + test_samples_; }
  int64_t width() const {
    return kind_ == Kind::images ? image_size_ * image_size_ * channels_ : features_;
  }
  Random random(std::string_view purpose) const { return Random(holdout_.seed)[purpose]; }

  int64_t pick(Random draw, int64_t limit) const {
    return skewed_ ? skewed(draw, limit) : draw.below(limit);
  }

  // A random linear function of the features.
  void add_regression_row(int64_t row, Examples& made) const {
    const Random values = random("values")[row];
    const Random slopes = random("slopes");
    float label = 0;
    for (int64_t i = 0; i < features_; ++i) {
      label += slopes[i].normal() * made.features.emplace_back(values[i].normal());
    }
    made.labels.push_back(label / std::sqrt(static_cast<float>(features_)) +
                          0.1F * static_cast<float>(noise_) * values[-1].normal());
  }

  // A cloud around the class's centre. An image's centre is a small tile, repeated, so that both
  // convolutions and dense layers can find it.
  void add_class_row(int64_t row, Examples& made) const {
    constexpr int64_t tile = 4;
    const Random values = random("values")[row];
    const Random centre = random("centres")[row % classes_];
    for (int64_t i = 0; i < width(); ++i) {
      const float noise = 2 * static_cast<float>(noise_) * values[i].normal();
      if (kind_ != Kind::images) {
        made.features.push_back(centre[i].normal() + noise);
        continue;
      }
      const int64_t pixel = i / channels_;
      const float pattern =
          centre[pixel / image_size_ % tile][pixel % image_size_ % tile][i % channels_].normal();
      made.pixels.push_back(
          static_cast<uint8_t>(std::clamp(128 + 24 * (pattern + noise), 0.F, 255.F)));
    }
    made.labels.push_back(static_cast<float>(row % classes_));
  }

  Examples examples() const {
    Examples made{.shape = kind_ == Kind::images ? Shape{channels_, image_size_, image_size_}
                                                 : Shape{features_},
                  .classes = kind_ == Kind::regression ? 0 : classes_,
                  .splits = Splits::consecutive(samples_, test_samples_)};
    for (int64_t row = 0; row < total(); ++row) {
      kind_ == Kind::regression ? add_regression_row(row, made) : add_class_row(row, made);
    }
    return made;
  }

  // Users fall into groups of taste, and mostly pick their group's items.
  Interactions interactions() const {
    constexpr int64_t tastes = 8;
    const Random events = random("events");
    Interactions made{.item_count = items_};
    made.events.reserve(samples_);
    for (int64_t index = 0; index < samples_; ++index) {
      const Random event = events[index];
      const int64_t user = index * users_ / samples_;
      const int64_t item =
          mostly_within(event[0], pick(event[1], items_), user % tastes, tastes, items_);
      made.events.push_back({user, item, index});
    }
    return made;
  }

  // Edges mostly join nodes of one class.
  NodeGraph graph() const {
    Examples nodes = examples();
    NodeGraph made{.width = features_,
                   .features = std::move(nodes.features),
                   .labels = std::move(nodes.labels),
                   .splits = std::move(nodes.splits)};
    const Random edges = random("edges");
    for (int64_t index = 0; index < edges_; ++index) {
      const Random edge = edges[index];
      const int64_t from = edge[0].below(total());
      made.edges.emplace_back(
          from, mostly_within(edge[1], pick(edge[2], total()), from % classes_, classes_, total()));
    }
    return made;
  }

  Kind kind_ = Kind::classification;
  int64_t samples_ = 20'000;
  int64_t test_samples_ = 2'000;
  int64_t features_ = 32;
  int64_t classes_ = 10;
  double noise_ = 1;
  int64_t image_size_ = 32;
  int64_t channels_ = 3;
  Augmentation augmentation_;
  int64_t users_ = 1'000;
  int64_t items_ = 1'000;
  bool skewed_ = true;
  int64_t negatives_ = 4;
  int64_t edges_ = 100'000;
  Holdout holdout_;
};

}  // namespace

std::unique_ptr<Reader> make_synthetic_reader() { return std::make_unique<SyntheticReader>(); }

}  // namespace disttrain
