#include "cmd/commands.h"

namespace disttrain {

int resume_command(const Target& run) { return train_and_report(load_run(run), true); }

}  // namespace disttrain
