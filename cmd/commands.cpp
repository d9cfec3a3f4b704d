#include "cmd/commands.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>

#include "datasets/catalogue.h"
#include "models/catalogue.h"
#include "train/run_folder.h"

namespace disttrain {

Catalogues catalogues() { return {&models(), &readers()}; }

Document load_config(const fs::path& file, const std::vector<std::string>& overrides) {
  Document document(file);
  for (const std::string& assignment : overrides) document.set(assignment);
  return document;
}

Document load_run(const Target& run) {
  const RunFolder folder{run.path};
  if (!fs::is_directory(folder.path) || !folder.holds_run()) {
    throw InputError("{} is not a run's folder", run.path);
  }
  Document document = load_config(folder.config(), run.overrides);
  if (document.typed_text("output") != nullptr) {
    document.fail("output", "a run goes on in its own folder; copy the folder to branch it");
  }
  if (document.typed_text("cluster.workers") != nullptr &&
      document.typed_text("cluster.threads") == nullptr) {
    document.set("cluster.threads=null");  // they were fitted to the earlier workers
  }
  document.set("output=" + Json(run.path).dump());  // it may have moved
  return document;
}

void write_results(const Target& target, const Json& results) {
  if (!target.json.empty())
    File(target.json, O_WRONLY | O_CREAT | O_TRUNC).write(results.dump(2) + "\n");
}

}  // namespace disttrain
