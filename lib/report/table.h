#pragma once

#include <string>
#include <vector>

namespace disttrain {

// Aligned columns: to the left where `alignment` has an 'l', else to the right. The last cell of a
// short row runs on to the end of the line.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::string_view alignment);

}  // namespace disttrain
