#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Numbers and names, spelled for people.
namespace disttrain {

std::string with_commas(int64_t number);                     // 1,234,567
std::string counted(int64_t number, std::string_view noun);  // 1 worker; 2 workers
std::string human_bytes(double bytes);                       // 1.5 MB
std::string human_duration(double seconds);                  // 120 µs; 4.2 s; 3m 05s
std::string lower_case(std::string_view text);

// Text from an input file, quoted, escaped and cut short so that it is safe in a message.
std::string excerpt(std::string_view text);

// One word of a shell command that the user may paste.
std::string shell_word(std::string_view text);

}  // namespace disttrain
