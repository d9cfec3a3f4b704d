#pragma once

#include "tests/support/check.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {

// A folder whose t.csv is read as a table. `options` are more keys of the dataset, as JSON.
struct TableFolder : TempFolder {
  explicit TableFolder(std::string_view content) { write("t.csv", content); }

  Job job(const std::string& options = "", const std::string& file = "t.csv") const {
    return make_job(
        fmt::format(R"({{"model": "mlp", "dataset": {{"type": "table", "path": "{}"{}{}}}}})", file,
                    options.empty() ? "" : ", ", options),
        path());
  }
  std::string fault(const std::string& options = "", const std::string& file = "t.csv") const {
    return refusal([&] { job(options, file); });
  }
};

// A header, and then row(0), row(1), ...
inline std::string rows_of(const std::string& header, int count,
                           const std::function<std::string(int)>& row) {
  std::string text = header + "\n";
  for (int number = 0; number < count; ++number) text += row(number) + "\n";
  return text;
}

}  // namespace disttrain::testing
