#pragma once

#include <functional>

namespace disttrain {

enum class Phase { starting, training, evaluating, saving, serving, finishing };

// A rank's line to its supervisor.
struct Supervision {
  std::function<bool()> wants_stop = [] { return false; };
  std::function<void(Phase)> enter = [](Phase) {};
};

}  // namespace disttrain
