#include <nlohmann/json.hpp>

#include "cmd/commands.h"
#include "config/describe.h"

namespace disttrain {

int schema_command() {
  Settings settings(catalogues());
  fmt::print("{}\n", json_schema(settings).dump(1));
  return 0;
}

}  // namespace disttrain
