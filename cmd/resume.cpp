#include "cmd/commands.h"

namespace disttrain {

int resume_command(const Target& run) {
  return lead_or_serve(run, /*is_run=*/true, [](const Document& document, Crew& crew) {
    return train_and_report(document, crew, true);
  });
}

}  // namespace disttrain
