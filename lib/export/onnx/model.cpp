#include <cmath>

#include "export/export.h"
#include "export/onnx/parts.h"
#include "train/model_metadata.h"

namespace disttrain {
namespace {

using Type = OnnxBuilder::Type;

void add_outputs(OnnxBuilder& onnx, const SavedModel& model, Name logits, const Name& is_known) {
  const Signature& signature = model.graph.signature;
  const std::string batch = batch_of(signature);
  const Words classes = model.class_names();
  if (classes.empty()) {
    const auto [mean, deviation] = model.label_mean_and_deviation();
    Name value = onnx("Squeeze", {logits, onnx.list({1})});
    value = signature.task == Task::ranking
                ? onnx("Sigmoid", {value})
                : onnx("Add", {onnx("Mul", {value, onnx.real(deviation)}), onnx.real(mean)});
    if (!is_known.empty()) value = onnx("Where", {is_known, value, onnx.real(NAN)});
    return onnx.output("prediction", value, Type::f32, {batch});
  }
  if (signature.task == Task::binary)
    logits = onnx("Pad", {logits, onnx.list({0, 1, 0, 0})});  // the first class's is 0
  const Name best = onnx("ArgMax", {logits}, {{"axis", 1}, {"keepdims", 0}});
  onnx.output("prediction", onnx("Gather", {onnx.texts(classes, {std::ssize(classes)}), best}),
              Type::text, {batch});
  onnx.output("probabilities", onnx("Softmax", {logits}), Type::f32, {batch, std::ssize(classes)});
}

}  // namespace

Words export_onnx(const SavedModel& model, const OnnxOptions& options, const fs::path& path,
                  const Output& out) {
  OnnxBuilder onnx({"prediction", "probabilities"});
  const OnnxFeeds feeds = options.preprocesses ? add_raw_inputs(onnx, model)
                                               : add_plain_inputs(onnx, model.graph.signature);
  add_outputs(onnx, model, add_network(onnx, model, feeds), feeds.is_known);
  for (const auto& [key, value] : describe_model(model.graph.signature, *model.fitted)) {
    if (key == "classes") onnx.note(key, value);
  }
  Words lines = onnx.describe();
  if (onnx.fits() && !options.external_data) {
    onnx.write(out.file(), nullptr, "");
    return lines;
  }
  if (!out.is_file())
    throw InputError(
        "the weights need a file of their own beside the model, so --output must be a file");
  const fs::path beside = fs::weakly_canonical(path) += ".data";
  const Output data(beside);
  onnx.write(out.file(), &data.file(), beside.filename());
  data.finish();
  lines.push_back(
      fmt::format("The weights are in {}, which must stay beside it", beside.filename().string()));
  return lines;
}

}  // namespace disttrain
