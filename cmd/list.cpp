#include "cmd/commands.h"
#include "config/describe.h"

namespace disttrain {

int list_command(bool with_options) {
  Settings settings(catalogues());
  if (with_options) {
    fmt::print(
        "# Options\n\nEvery key of a config. `disttrain list --options` prints this page.\n{}",
        reference_page(settings));
    return 0;
  }
  for (const Option& option : Options::of(settings)) {
    const auto* section = std::get_if<Option::TypedSection>(&option.target);
    if (section == nullptr) continue;
    fmt::print("{}\n", option.name);
    for (const TypeName& type : section->types)
      fmt::print("  {:<18} {}\n", type.name, type.summary);
  }
  return 0;
}

}  // namespace disttrain
