#pragma once

#include <string>
#include <vector>

#include "core/range.h"

namespace disttrain {

enum class Task {
  regression,
  binary,
  multiclass,
  ranking,  // trained as binary; scored by ranking one true item among candidates
};

// How the embeddings of a sample's several ids become one.
enum class Pooling { mean, sum, sqrtn };

// One input of a model. Shapes describe one sample; images are {channels, height, width}.
struct Input {
  std::string name;
  Shape shape{};
  int64_t vocabulary = 0;  // above 0 for ids, which lie in [0, vocabulary)
  bool is_bag = false;     // a sample has any number of ids
  Pooling pooling = Pooling::mean;
  bool is_cross = false;  // of other inputs, for the wide part of a model

  bool is_id() const { return vocabulary > 0; }
};

// What a dataset offers a model.
struct Signature {
  std::vector<Input> inputs;
  Task task = Task::regression;
  int64_t outputs = 1;       // the number of classes, if there are more than two
  double label_scale = 1;    // regression labels were divided by this
  bool is_graph = false;     // samples are nodes, joined by edges
  int64_t sampled_hops = 0;  // of a graph's batches; 0 if each is the whole graph
  int64_t ranked_items = 0;  // above 0 if held-out items are also ranked among all these

  bool is_whole_graph() const { return is_graph && sampled_hops == 0; }

  // `classes` is 0 for regression.
  static Signature of(std::vector<Input> inputs, int64_t classes) {
    if (classes == 0) return {.inputs = std::move(inputs)};
    if (classes <= 2) return {.inputs = std::move(inputs), .task = Task::binary};
    return {.inputs = std::move(inputs), .task = Task::multiclass, .outputs = classes};
  }
};

}  // namespace disttrain
