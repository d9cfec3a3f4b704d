#pragma once

#include "features/options.h"
#include "features/training_rows.h"

namespace disttrain {

struct InferredRole {
  Role role;
  std::string reason{};   // why the column is ignored
  std::string warning{};  // about a doubtful choice
};

// From all of a column's training rows, in bounded memory. `likely` are the roles that the user's
// transform for it suits.
InferredRole infer_role(const TrainingRows& rows, const std::string& column,
                        const std::vector<Role>& likely);

}  // namespace disttrain
