#include "launch/claim.h"

#include <fcntl.h>
#include <fmt/chrono.h>

#include <ctime>
#include <thread>

#include "core/stopwatch.h"
#include "core/text.h"

namespace disttrain {
namespace {

// The ranks of a job that was just killed take a moment to let go.
constexpr double lock_seconds = 2;

[[noreturn]] void refuse_overwrite(const RunFolder& folder) {
  throw InputError(
      "{} already holds a run. Go on with `disttrain resume {}`, or choose another output",
      folder.path.string(), shell_word(folder.path.string()));
}

}  // namespace

fs::path new_run_folder(std::string_view model) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  ::localtime_r(&now, &local);
  const fs::path runs = fs::absolute("runs");
  const std::string name = fmt::format("{}-{:%Y%m%d-%H%M%S}", model, local);
  make_folders(runs);
  fs::path folder = runs / name;
  for (int attempt = 2; !fs::create_directory(folder); ++attempt) {
    folder = runs / fmt::format("{}-{}", name, attempt);
  }
  return folder;
}

File claim(const RunFolder& folder, bool resuming) {
  if (fs::exists(folder.path) && !fs::is_directory(folder.path)) {
    throw InputError("the output {} is not a folder", folder.path.string());
  }
  if (!folder.holds_run()) {
    for (const fs::path& file : folder.contents()) {
      if (!fs::exists(file)) continue;
      throw InputError(
          "{} would be overwritten, and there is no run there to resume. Choose "
          "another output",
          file.string());
    }
  } else if (!resuming) {
    refuse_overwrite(folder);
  }
  make_folders(folder.path);
  File lock(folder.lock(), O_WRONLY | O_CREAT);
  for (const Stopwatch watch; !lock.lock(/*wait=*/false);) {
    if (watch.seconds() > lock_seconds) {
      throw InputError("another job is writing {}", folder.path.string());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (!resuming && fs::exists(folder.config())) refuse_overwrite(folder);  // it won a race

  return lock;
}

}  // namespace disttrain
