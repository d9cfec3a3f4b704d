#pragma once

#include "core/string_index.h"
#include "export/onnx/builder.h"
#include "serve/saved_model.h"

// The parts of an exported graph, from its inputs to its logits.
namespace disttrain {

using Name = OnnxBuilder::Name;

// What the network reads.
struct OnnxFeeds {
  // For each input of the signature. Ids are {batch}; bags are {batch, length}, with -1 for no id.
  Words values;
  Name is_known{};  // for a recommender's raw ids: {batch}, false where there is no prediction
  Name edges{};     // for a graph: {2, edges}, with sources and then targets
};

// The name of the dynamic dimension.
inline std::string batch_of(const Signature& signature) {
  return signature.is_graph ? "nodes" : "batch";
}

OnnxFeeds add_plain_inputs(OnnxBuilder& onnx, const Signature& signature);
OnnxFeeds add_raw_inputs(OnnxBuilder& onnx, const SavedModel& model);

// An input for each column of the model's table. Returns the values of the signature's inputs.
Words add_columns(OnnxBuilder& onnx, const SavedModel& model);

// Strings, as a table's reader takes them: without spaces around them, and "7.0" as "7".
Name as_plain_id(OnnxBuilder& onnx, const Name& texts);
// The place of each string in `ids` plus `first`, or else what `others` or `otherwise` say.
Name look_up(OnnxBuilder& onnx, const Name& texts, const StringIndex& ids, int64_t first,
             int64_t otherwise, const Named<int64_t>& others = {});
// From {batch} texts to {batch, length} words, among which "" and line breaks are no word.
Name split_words(OnnxBuilder& onnx, const Name& texts);

// Returns {batch, outputs}.
Name add_network(OnnxBuilder& onnx, const SavedModel& model, const OnnxFeeds& feeds);

}  // namespace disttrain
