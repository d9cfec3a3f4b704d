#pragma once

#include "models/catalogue.h"

// What several models share.
namespace disttrain {

// The data's inputs, by kind.
struct Inputs {
  std::vector<int> ids;  // crosses too
  std::vector<int> plain_ids;
  std::vector<int> crosses;
  std::vector<Value> dense;  // flattened; one, or none

  explicit Inputs(const Scope& model);

  // `embedded`, after the dense values.
  Value beside_dense(const Scope& model, const std::vector<Value>& embedded) const;
};

// All inputs in one vector, with ids embedded.
Value embed_inputs(const Scope& model, int64_t embedding_dim);

// Dense layers with ReLU.
struct Tower {
  std::vector<int64_t> hidden;
  double dropout = 0;
  bool batch_norm = false;

  void declare(Options& options);
  Value build(const Scope& model, Value x) const;
};

void declare_embedding_dim(Options& options, int64_t& embedding_dim);

// A model that embeds its ids, and has a tower.
class TowerModel : public Model {
 public:
  TowerModel(int64_t dim, std::vector<int64_t> hidden)
      : embedding_dim(dim), tower{std::move(hidden)} {}

  // All inputs through the tower, and then a head.
  Value build(const Scope& model) const override;

 protected:
  void declare_own(Options& options) override;

  int64_t embedding_dim;
  Tower tower;
};

Value sum(const Scope& model, const std::vector<Value>& terms);

Value feed_image(const Scope& model);

// The ImageNet recipe, or with `weights` a short and gentle one.
Recipe imagenet_recipe(const Model& model, int64_t image_size, double lr = 0.025);

// For tables with many ids, which overfit within a few epochs.
inline constexpr Recipe click_recipe{.epochs = 3, .patience = 3};

// One layer of each kind of graph network.
Value gcn_layer(const Scope& model, const std::string& name, const Value& x, int64_t width);
Value sage_layer(const Scope& model, const std::string& name, const Value& x, int64_t width);

}  // namespace disttrain
