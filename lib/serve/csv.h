#pragma once

#include <string>
#include <string_view>

namespace disttrain {

// A field of RFC 4180's CSV. Text that a spreadsheet would run as a formula gets an apostrophe
// first.
std::string csv_field(std::string_view text);

// The fewest digits that read back as the same float.
void append_number(std::string& line, float number);

}  // namespace disttrain
