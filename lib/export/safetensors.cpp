#include "export/export.h"
#include "train/model_metadata.h"

namespace disttrain {

void export_safetensors(const SavedModel& model, const File& out) {
  std::vector<TensorInfo> tensors;
  for (const Parameter& parameter : model.graph.parameters)
    tensors.push_back({.name = parameter.name, .shape = parameter.shape});
  SafetensorsWriter writer(out.path(), tensors,
                           describe_model(model.graph.signature, *model.fitted),
                           [&](Bytes bytes) { out.write(bytes); });
  for (int index = 0; index < std::ssize(tensors); ++index)
    writer.append(std::as_bytes(model.weights(index)));
  writer.finish();
}

}  // namespace disttrain
