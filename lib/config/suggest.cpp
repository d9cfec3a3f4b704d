#include "config/suggest.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/text.h"

namespace disttrain {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replace = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

// "learning_rate" gives "lr".
std::string initials(std::string_view words) {
  std::string letters;
  for (const auto word : std::views::split(words, '_')) {
    if (!word.empty()) letters += word.front();
  }
  return letters;
}

}  // namespace

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
  const std::string lower = lower_case(word.substr(0, 100));
  const std::string* nearest = nullptr;
  size_t best = std::max<size_t>(2, lower.size() / 3) + 1;
  for (const std::string& choice : choices) {
    size_t distance = edit_distance(lower, choice);
    const bool related =
        choice == initials(lower) ||
        (std::min(lower.size(), choice.size()) > 3 &&
         (choice.find(lower) != std::string::npos || lower.find(choice) != std::string::npos));
    if (related) distance = std::min<size_t>(distance, 2);
    if (distance < best && (related || distance < choice.size())) {
      best = distance;
      nearest = &choice;
    }
  }
  return fmt::format("{}\n       Choices: {}",
                     nearest != nullptr ? fmt::format(" Did you mean \"{}\"?", *nearest) : "",
                     fmt::join(choices, ", "));
}

}  // namespace disttrain
