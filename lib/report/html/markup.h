#pragma once

#include <string>
#include <string_view>
#include <vector>

// Pieces of a page. Every text that these take is escaped, unless it is called `markup`.
namespace disttrain::html {

std::string escape(std::string_view text);

// <tag class="...">markup</tag>
std::string wrap(std::string_view tag, std::string_view classes, std::string_view markup);

// The first row is the header. `alignment` is as for format_table.
std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

std::string card(std::string_view title, std::string_view markup);
// Nothing if there is no markup.
std::string section(std::string_view title, std::string_view markup);
std::string page(std::string_view title, std::string_view subtitle, std::string_view markup);

}  // namespace disttrain::html
