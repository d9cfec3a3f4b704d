#include "models/parts.h"

namespace disttrain {
namespace {

// The two products commute, so neighbours are summed, and sent, on the narrower side.
Value project_neighbours(const Scope& model, const std::string& name, const Value& x, int64_t width,
                         op::Aggregate weights) {
  if (x.shape[0] <= width || model.signature().sampled_hops > 0)
    return model.linear(name, model.aggregate(x, weights), {.width = width});
  return model.bias(
      name, model.aggregate(model.linear(name, x, {.width = width, .bias = false}), weights));
}

}  // namespace

Inputs::Inputs(const Scope& model) {
  const std::vector<Input>& all = model.signature().inputs;
  for (int index = 0; index < std::ssize(all); ++index) {
    if (!all[index].is_id()) {
      dense.push_back(model.flatten(model.feed(index)));
      continue;
    }
    ids.push_back(index);
    (all[index].is_cross ? crosses : plain_ids).push_back(index);
  }
}

Value Inputs::beside_dense(const Scope& model, const std::vector<Value>& embedded) const {
  std::vector<Value> parts = dense;
  parts.insert(parts.end(), embedded.begin(), embedded.end());
  if (parts.empty()) throw InputError("it needs a column that is not a cross");
  return model.concat(parts);
}

Value embed_inputs(const Scope& model, int64_t embedding_dim) {
  const Inputs inputs(model);
  return inputs.beside_dense(model, inputs.ids.empty()
                                        ? std::vector<Value>()
                                        : model.embeddings(inputs.ids, {embedding_dim}));
}

void Tower::declare(Options& options) {
  options.add("hidden", hidden, "The widths of the hidden layers.", layer_width);
  options.add("dropout", dropout, "Dropout after each hidden layer.", below_one);
  options.add("batch_norm", batch_norm, "Batch norm before each ReLU.");
}

Value Tower::build(const Scope& model, Value x) const {
  for (int layer = 0; layer < std::ssize(hidden); ++layer) {
    const std::string name = std::to_string(layer);
    x = model["hidden"].linear(name, x, {.width = hidden[layer], .bias = !batch_norm});
    if (batch_norm) x = model["norm"].batch_norm(name, x);
    x = model.dropout(model.relu(x), dropout);
  }
  return x;
}

void declare_embedding_dim(Options& options, int64_t& embedding_dim) {
  options.add("embedding_dim", embedding_dim, "The width that ids are embedded in.", layer_width);
}

void TowerModel::declare_own(Options& options) {
  declare_embedding_dim(options, embedding_dim);
  tower.declare(options);
}

Value TowerModel::build(const Scope& model) const {
  const Value x = tower.build(model, embed_inputs(model, embedding_dim));
  return model.linear("head", x, {.width = model.signature().outputs});
}

Value sum(const Scope& model, const std::vector<Value>& terms) {
  Value total = terms[0];
  for (const Value& term : std::span(terms).subspan(1)) total = model.add(total, term);
  return total;
}

Value feed_image(const Scope& model) {
  if (model.signature().inputs[0].shape.size() != 3) throw InputError("it needs images");
  return model.feed(0);
}

Recipe imagenet_recipe(const Model& model, int64_t image_size, double lr) {
  const bool fine_tunes = !model.weights.empty();
  return {.optimizer = "sgd",
          .lr = fine_tunes ? 0.4 * lr : lr,
          .momentum = 0.9,
          .weight_decay = 1e-4,
          .schedule = "cosine",
          .epochs = fine_tunes ? 10 : 90,
          .batch_size = 64,
          .data = {.imagenet_size = image_size}};
}

Value gcn_layer(const Scope& model, const std::string& name, const Value& x, int64_t width) {
  return project_neighbours(model, name, x, width, {});
}

// The names are PyTorch Geometric's.
Value sage_layer(const Scope& model, const std::string& name, const Value& x, int64_t width) {
  const Value neighbours = project_neighbours(model[name], "lin_l", x, width, {.takes_mean = true});
  return model.add(neighbours,
                   model[name].linear("lin_r", model.targets(x), {.width = width, .bias = false}));
}

}  // namespace disttrain
