#pragma once

#include <string>
#include <vector>

// Charts as markup, with no script. Each is a card.
namespace disttrain::html {

struct Series {
  std::string name;
  size_t colour;
  bool dashed = false;
  std::vector<std::pair<double, double>> points{};  // ascending
};

// Nothing if no series has a finite point. The axis of a rate starts at 0.
std::string line_chart(std::string_view title, std::string_view x_name, std::vector<Series> all,
                       bool from_zero = false);

struct Bar {
  std::string name;
  std::vector<double> parts;
  std::string total;  // in words
};

// Nothing if there are no bars. `parts` name the pieces of each, if it has several.
std::string bar_chart(std::string_view title, const std::vector<Bar>& bars,
                      const std::vector<std::string>& parts = {});

}  // namespace disttrain::html
