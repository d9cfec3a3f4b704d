#include "cmd/commands.h"

#include "datasets/catalogue.h"
#include "models/catalogue.h"

namespace disttrain {

Catalogues catalogues() { return {&models(), &readers()}; }

Document load_config(const fs::path& file, const std::vector<std::string>& overrides) {
  Document document(file);
  for (const std::string& assignment : overrides) document.set(assignment);
  return document;
}

}  // namespace disttrain
