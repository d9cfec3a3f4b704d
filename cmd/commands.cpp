#include "cmd/commands.h"

#include <nlohmann/json.hpp>

#include "datasets/catalogue.h"
#include "launch/devices.h"
#include "launch/member.h"
#include "models/catalogue.h"
#include "table/folders.h"
#include "train/run_folder.h"

namespace disttrain {

namespace {

Document with_overrides(Document document, const std::vector<std::string>& overrides) {
  for (const std::string& assignment : overrides) document.set(assignment);
  return document;
}

}  // namespace

Catalogues catalogues() { return {&models(), &readers()}; }

Document load_config(const fs::path& file, const std::vector<std::string>& overrides) {
  return with_overrides(Document(file), overrides);
}

Document load_run(const Target& run) {
  const RunFolder folder{run.path};
  if (!fs::is_directory(folder.path) || !folder.holds_run()) {
    throw InputError("{} is not a run's folder", run.path);
  }
  // With every default filled in, it may be larger than a written config can be.
  Document document = with_overrides({read_json(folder.config()), folder.config()}, run.overrides);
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

Document load_trained(Target run) {
  run.overrides.insert(run.overrides.begin(), "device=cpu");
  return load_run(run);
}

int lead_or_serve(const Target& target, bool is_run,
                  const std::function<int(const Document&, Crew&)>& lead) {
  const Seat seat = find_seat(target.seat, std::getenv);
  if (is_run && !seat.is_chief()) return serve_as_member(seat, std::nullopt, catalogues());
  Document document = is_run ? load_run(target) : load_config(target.path, target.overrides);
  const Settings settings = Settings::read(document, catalogues());
  if (!seat.is_chief()) return serve_as_member(seat, settings, catalogues());

  Crew crew(seat, settings);
  try {
    choose_device(document, settings, crew.nodes());
    const int status = lead(document, crew);
    std::fflush(stdout);  // a launcher may end all tasks when the first has gone
    crew.dismiss(status);
    return status;
  } catch (const std::exception& error) {
    crew.dismiss(error);
    throw;
  }
}

int join_command() { return serve_as_member(read_remote_seat(), std::nullopt, catalogues()); }

std::vector<fs::path> spared_by(const Target& target, const std::string& input) {
  std::vector<fs::path> spared = input.empty() ? std::vector<fs::path>() : expand(input);
  if (!fs::is_directory(target.path)) {
    spared.emplace_back(target.path);
    return spared;
  }
  const RunFolder folder{target.path};
  std::ranges::copy(folder.contents(), std::back_inserter(spared));
  // A run's config has absolute paths. A folder of data may well hold the run's outputs too.
  const Json config = read_json(folder.config());
  for (const Json& value : config.at("dataset")) {
    if (!value.is_string() || !value.get<std::string>().starts_with('/')) continue;
    std::ranges::copy_if(expand(value.get<std::string>()), std::back_inserter(spared),
                         [](const fs::path& path) {
                           std::error_code unreadable;
                           return fs::is_regular_file(path, unreadable);
                         });
  }
  return spared;
}

void write_results(const Target& target, const Json& results, const std::string& input) {
  if (target.json.empty()) return;
  std::fflush(stdout);
  const Output out(target.json, spared_by(target, input));
  out.file().write(to_text(results, 2) + "\n");
  out.finish();
}

}  // namespace disttrain
