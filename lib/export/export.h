#pragma once

#include "core/output.h"
#include "serve/saved_model.h"

namespace disttrain {

void export_safetensors(const SavedModel& model, const File& out);

struct OnnxOptions {
  bool preprocesses = true;
  bool external_data = false;  // even if the weights would fit in the file
};

// Weights that do not fit go beside `path`, into a file named after it. Returns the lines that
// describe the graph's inputs and outputs.
Words export_onnx(const SavedModel& model, const OnnxOptions& options, const fs::path& path,
                  const Output& out);

}  // namespace disttrain
