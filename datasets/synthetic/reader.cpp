#include "data/images.h"
#include "data/interactions.h"
#include "data/node_graph.h"
#include "data/samples.h"
#include "datasets/catalogue.h"
#include "datasets/events.h"
#include "datasets/image_reader.h"
#include "datasets/synthetic/generator.h"

namespace disttrain {
namespace {

using Kind = Generator::Kind;

class SyntheticReader : public Reader {
 public:
  void declare(Options& options) override {
    constexpr Bounds count{.min = 1, .max = 2e8};
    options.add_choice(
        "kind", data_.kind, "What to generate.",
        {"classification", "regression", "table", "text", "images", "ratings", "graph"});
    options.add("samples", data_.samples,
                "Training rows, texts, images or nodes; for ratings, events.", count);
    options.add("test_samples", data_.test_samples,
                "Test samples. Ratings hold out one item a user instead.", {.max = 1e8});
    options.add("features", data_.features, "Numbers in a row or a node.", {.max = 2e8});
    options.add("id_columns", data_.id_columns,
                "Categorical columns of a row or a node. By default 8 for a table, or else none.",
                {.max = 1000});
    options.add("categories", data_.categories, "Values of each such column, or words in all.",
                {.min = 1, .max = 2e9});
    options.add("length", data_.length, "Words in a text.", count);
    options.add("classes", data_.classes, "Classes of rows, texts, images or nodes.",
                {.min = 2, .max = 1e6});
    options.add("noise", data_.noise, "Scales the noise that hides the pattern.", {.max = 1e3});
    options.add("image_size", data_.image_size, "Height and width of an image.",
                {.min = 1, .max = 4096});
    options.add("channels", data_.channels, "Channels of an image.", {.min = 1, .max = 64});
    options.add("augment", images_.augment, "Random changes to training images.");
    options.add("users", data_.users, "Users, for ratings.", count);
    options.add("items", data_.items, "Items, for ratings.", {.min = 2, .max = 2e8});
    options.add("skewed", data_.skewed,
                "A few ids, items or nodes are hot, as in real logs; or else all are alike.");
    ranking_.declare(options);
    options.add("edges", data_.edges, "Edges, for a graph.", {.max = 2e8});
    sampling_.declare(options);
    data_.holdout.declare(options);
  }

  void check() const override {
    constexpr double most_values = 2e9;
    if (data_.values() > most_values)
      throw OptionError("samples", "that is more than the limit of {:g} values", most_values);
    if (data_.values() == 0 || (data_.kind == Kind::regression && data_.features == 0)) {
      throw OptionError("features", "with none, there is nothing to learn from");
    }
    data_.holdout.refuse_columns();
    data_.holdout.refuse_path();
  }

  void prefer(const DataRecipe& recipe) override {
    sampling_.prefer(recipe);
    if (recipe.imagenet_size == 0) return;
    data_.image_size = recipe.imagenet_size;
    data_.samples = 1'000;
    data_.test_samples = 100;
  }

  std::vector<fs::path> sources() const override { return {}; }

  void parse(ArrayWriter& arrays, const Arrays* earlier) const override {
    if (data_.kind == Kind::ratings) return data_.write_events(arrays, earlier);
    if (data_.kind == Kind::images) return data_.write_images(arrays, earlier);
    data_.kind == Kind::graph ? data_.write_graph(arrays) : data_.write_rows(arrays);
  }

  std::unique_ptr<Dataset> open(const Arrays& arrays) const override {
    if (data_.kind == Kind::ratings) return open_interactions(arrays, ranking_);
    if (data_.kind == Kind::images) return open_images(arrays, images_);
    return data_.kind == Kind::graph ? open_node_graph(arrays, sampling_) : open_samples(arrays);
  }

  std::unique_ptr<RawInput> open_raw(const RawRequest& request) const override {
    if (data_.kind == Kind::ratings) return open_raw_events({}, {}, request);
    if (data_.kind != Kind::images)
      throw InputError(
          "this run was trained on generated rows, which have no columns that a file could match");
    ImageCollection images = find_image_files(request);
    if (images.files.empty()) throw InputError("{} holds no image", request.path.string());
    return open_raw_images(std::move(images), images_, request);
  }

  Words options_of_open() const override {
    return {"augment", "negatives", "rank_all_items", "fanouts"};
  }

 private:
  Generator data_;
  ImageOptions images_;
  RankingOptions ranking_;
  NeighbourSampling sampling_;
};

}  // namespace

std::unique_ptr<Reader> make_synthetic_reader() { return std::make_unique<SyntheticReader>(); }

}  // namespace disttrain
