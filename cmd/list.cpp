#include "cmd/commands.h"
#include "config/describe.h"
#include "plan/machine.h"

namespace disttrain {

int list_command(bool with_options) {
  Settings settings(catalogues());
  if (with_options) {
    fmt::print(
        "# Options\n\nEvery key of a config. `disttrain list --options` prints this page.\n{}",
        reference_page(settings));
    Machine machine;
    fmt::print("\n# A described cluster\n\nEvery key of the file that `plan --cluster` reads.\n{}",
               reference_page(machine));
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
