#include <nlohmann/json.hpp>

#include "cmd/commands.h"
#include "datasets/recognize.h"
#include "train/job.h"

namespace disttrain {

// The config is tried on the data before it is printed. Its path is absolute, since the file may be
// saved anywhere.
int init_command(const std::string& data, const std::string& label) {
  const Json config = recognize(fs::weakly_canonical(fs::absolute(data)), label);
  print_remarks(Job::prepare(Document(config, "init"), catalogues()).data.remarks);
  fmt::print("{}\n", config.dump(2));
  return 0;
}

}  // namespace disttrain
