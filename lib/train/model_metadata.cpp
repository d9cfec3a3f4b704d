#include "train/model_metadata.h"

#include <nlohmann/json.hpp>

#include "core/json.h"
#include "data/id_list.h"

namespace disttrain {

Metadata describe_ids(const Signature& signature, const Arrays& fitted) {
  Metadata all;
  std::vector<std::string> names{class_list};
  for (const Input& input : signature.inputs) names.push_back(input.name);
  for (const std::string& name : names) {
    const std::string fingerprint = fingerprint_of_ids(fitted, name);
    if (!fingerprint.empty()) all[ids_key(name)] = fingerprint;
  }
  return all;
}

Metadata describe_model(const Signature& signature, const Arrays& fitted) {
  Metadata all = describe_ids(signature, fitted);
  const StringIndex classes = read_class_names(fitted);
  Json names = Json::array();
  for (int32_t number = 0; number < classes.size(); ++number) names.push_back(classes[number]);
  if (!names.empty()) all["classes"] = to_text(names);
  return all;
}

}  // namespace disttrain
