#ifndef DISTTRAIN_ONNX

#include "export/export.h"

namespace disttrain {

Words export_onnx(const SavedModel&, const OnnxOptions&, const fs::path&, const Output&) {
  throw InputError("this disttrain was built without ONNX: build it with -DDISTTRAIN_ONNX=ON");
}

}  // namespace disttrain

#endif
