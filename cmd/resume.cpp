#include <nlohmann/json.hpp>

#include "cmd/commands.h"
#include "train/run_folder.h"

namespace disttrain {

int resume_command(const Target& run) {
  const RunFolder folder{run.path};
  if (!fs::is_directory(folder.path) || !folder.holds_run()) {
    throw InputError("{} is not a run's folder", run.path);
  }
  Document document = load_config(folder.config(), run.overrides);
  if (document.typed_text("output") != nullptr) {
    document.fail("output", "a run goes on in its own folder; copy the folder to branch it");
  }
  document.set("output=" + Json(run.path).dump());  // it may have moved
  return train_and_report(document, true);
}

}  // namespace disttrain
