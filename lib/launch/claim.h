#pragma once

#include "train/run_folder.h"

namespace disttrain {

// A new, empty folder under runs/ in the current folder.
fs::path new_run_folder(std::string_view model);

// Makes the folder this job's alone for as long as the returned file is open. Refuses to touch an
// earlier run, unless `resuming`, or files that are not a run's.
File claim(const RunFolder& folder, bool resuming);

}  // namespace disttrain
