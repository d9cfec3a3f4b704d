#pragma once

#include <cstdint>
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

// One input of a model. Shapes describe one sample; images are {channels, height, width}.
struct Input {
  std::string name;
  Shape shape{};
  int64_t vocabulary = 0;  // above 0 for an id, which lies in [0, vocabulary)

  bool is_id() const { return vocabulary > 0; }
};

// What a dataset offers a model.
struct Signature {
  std::vector<Input> inputs;
  Task task = Task::regression;
  int64_t outputs = 1;    // the number of classes, if there are more than two
  bool is_graph = false;  // samples are nodes, joined by edges

  static Signature classifying(std::vector<Input> inputs, int64_t classes) {
    if (classes <= 2) return {.inputs = std::move(inputs), .task = Task::binary};
    return {.inputs = std::move(inputs), .task = Task::multiclass, .outputs = classes};
  }
};

}  // namespace disttrain
