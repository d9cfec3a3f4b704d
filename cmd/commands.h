#pragma once

#include <string>
#include <vector>

#include "config/document.h"
#include "train/settings.h"

// The subcommands. Each returns its exit status.
namespace disttrain {

// A config file or run folder, with the overrides given for it.
struct Target {
  std::string path;
  std::vector<std::string> overrides;
};

Catalogues catalogues();

int train_command(const Target& config, bool resume);
int resume_command(const Target& run);
int list_command(bool with_options);

// Shared by train and resume: runs the job and prints its closing summary.
int train_and_report(const Document& document, bool resume);

Document load_config(const fs::path& file, const std::vector<std::string>& overrides);

}  // namespace disttrain
