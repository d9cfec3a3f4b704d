#pragma once

#include "features/training_rows.h"

// Spreadsheets put units under the header and totals at the foot. Those rows are known by their
// labels, in whatever language they are.
namespace disttrain {

// A class that only the first or last row of a file has, where all others are common.
void refuse_lone_class(const TrainingRows& rows, const std::string& label);

// A file's last label that is the sum of the others.
void refuse_total(const TrainingRows& rows, const std::string& label);

}  // namespace disttrain
