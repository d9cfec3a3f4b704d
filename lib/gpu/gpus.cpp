#include "gpu/gpus.h"

#include <algorithm>
#include <map>

namespace disttrain::gpu {

std::vector<int> deal_gpus(const std::vector<std::vector<std::string>>& visible) {
  std::map<std::string, int> users;
  std::vector<int> taken;
  for (const std::vector<std::string>& own : visible) {
    const auto best =
        std::ranges::min_element(own, {}, [&](const std::string& id) { return users[id]; });
    ++users[*best];
    taken.push_back(static_cast<int>(best - own.begin()));
  }
  return taken;
}

}  // namespace disttrain::gpu
