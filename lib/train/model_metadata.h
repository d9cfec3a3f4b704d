#pragma once

#include "core/safetensors.h"
#include "data/arrays.h"
#include "graph/signature.h"

namespace disttrain {

// What a model's file says of the ids that its rows, features and classes stand for: a checksum of
// each list, under this key.
Metadata describe_ids(const Signature& signature, const Arrays& fitted);
inline std::string ids_key(const std::string& list) { return list + "_ids"; }

// That, with the classes by name.
Metadata describe_model(const Signature& signature, const Arrays& fitted);

}  // namespace disttrain
