#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "data/id_list.h"
#include "export/onnx/parts.h"
#include "features/feature.h"

namespace disttrain {
namespace {

using Type = OnnxBuilder::Type;

Name add_edges(OnnxBuilder& onnx) { return onnx.input("edges", Type::i64, {2, "edge_count"}); }

// As the readers do it: both ways unless directed, with repeats once and without self-loops.
Name clean_edges(OnnxBuilder& onnx, Name edges, bool directed) {
  if (!directed)
    edges = onnx("Concat", {edges, onnx("Gather", {edges, onnx.list({1, 0})})}, {{"axis", 1}});
  const Name sources = onnx("Gather", {edges, onnx.whole(0)});
  const Name targets = onnx("Gather", {edges, onnx.whole(1)});
  const Name base = onnx.whole(int64_t{1} << 31);
  const Name keys = onnx("Add", {onnx("Mul", {targets, base}), sources});
  const Name joins_two = onnx("Not", {onnx("Equal", {sources, targets})});
  const Name distinct =
      onnx("Unsqueeze", {onnx("Unique", {onnx("Compress", {keys, joins_two})}), onnx.list({0})});
  return onnx("Concat", {onnx("Mod", {distinct, base}), onnx("Div", {distinct, base})},
              {{"axis", 0}});
}

Name add_pixels(OnnxBuilder& onnx, const Input& input, const Arrays& fitted) {
  const auto each_channel = [&](const char* name) {
    return onnx.constant(Type::f32, {input.shape[0]}, fitted.bytes(name));
  };
  const Name pixels =
      onnx.input(input.name, Type::u8, {"batch", input.shape[1], input.shape[2], input.shape[0]});
  const Name centred = onnx("Sub", {onnx.cast(pixels, Type::f32), each_channel("pixel_mean")});
  return onnx("Transpose", {onnx("Div", {centred, each_channel("pixel_std")})},
              {{"perm", Shape{0, 3, 1, 2}}});
}

OnnxFeeds add_pairs(OnnxBuilder& onnx, const Arrays& fitted) {
  OnnxFeeds feeds;
  Words rows;
  for (const char* name : {"user", "item"}) {
    rows.push_back(look_up(onnx, as_plain_id(onnx, onnx.input(name, Type::text, {"batch"})),
                           read_ids(fitted, name), 0, -1));
    feeds.values.push_back(onnx("Max", {rows.back(), onnx.whole(0)}));
  }
  feeds.is_known = onnx("Greater", {onnx("Min", rows), onnx.whole(-1)});
  return feeds;
}

}  // namespace

OnnxFeeds add_plain_inputs(OnnxBuilder& onnx, const Signature& signature) {
  OnnxFeeds feeds;
  for (const Input& input : signature.inputs) {
    std::vector<OnnxBuilder::Dimension> shape{batch_of(signature)};
    shape.insert(shape.end(), input.shape.begin(), input.shape.end());
    if (input.is_bag) shape.emplace_back(fmt::format("length_{}", feeds.values.size()));
    feeds.values.push_back(onnx.input(input.name, input.is_id() ? Type::i64 : Type::f32, shape));
  }
  if (signature.is_graph) feeds.edges = add_edges(onnx);
  return feeds;
}

OnnxFeeds add_raw_inputs(OnnxBuilder& onnx, const SavedModel& model) {
  const Signature& signature = model.graph.signature;
  const Arrays& fitted = *model.fitted;
  if (signature.task == Task::ranking) return add_pairs(onnx, fitted);
  if (fitted.has("pixel_mean")) return {{add_pixels(onnx, signature.inputs[0], fitted)}};
  if (!fitted.has(features_name))
    return add_plain_inputs(onnx, signature);  // generated rows have no raw form
  OnnxFeeds feeds;
  if (signature.is_graph)
    feeds.edges = clean_edges(onnx, add_edges(onnx),
                              write_options(*model.settings.dataset).value("directed", false));
  feeds.values = add_columns(onnx, model);
  return feeds;
}

}  // namespace disttrain
