#include "serve/diagnosis.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "report/table.h"

namespace disttrain {
namespace {

using Lines = std::vector<Words>;

std::string name_of_class(const Json& name) {
  const std::string quoted = excerpt(name.get<std::string>());
  return quoted.substr(1, quoted.size() - 2);
}

std::string describe_confusion(const Json& cells) {
  constexpr size_t most_in_a_grid = 20;
  Words classes;
  for (const char* side : {"true", "predicted"}) {
    for (const Json& cell : cells) {
      if (classes.size() <= most_in_a_grid &&
          std::ranges::count(classes, cell[side].get<std::string>()) == 0)
        classes.push_back(cell[side]);
    }
  }
  if (classes.size() > most_in_a_grid) {
    std::vector<Json> errors;
    std::ranges::copy_if(cells, std::back_inserter(errors),
                         [](const Json& cell) { return cell["true"] != cell["predicted"]; });
    std::ranges::stable_sort(errors, std::greater(),
                             [](const Json& cell) { return cell["rows"].get<int64_t>(); });
    errors.resize(std::min(errors.size(), most_in_a_grid));
    Lines lines{{"true", "predicted", "rows"}};
    for (const Json& cell : errors)
      lines.push_back({name_of_class(cell["true"]), name_of_class(cell["predicted"]),
                       with_commas(cell["rows"])});
    return "\nThe commonest confusions\n" + format_table(lines, "llr");
  }
  Lines lines{{"true \\ predicted"}};
  for (const std::string& name : classes) {
    lines[0].push_back(name_of_class(name));
    lines.emplace_back(classes.size() + 1, "0")[0] = name_of_class(name);
  }
  const auto place = [&](const Json& name) {
    return std::ranges::find(classes, name.get<std::string>()) - classes.begin() + 1;
  };
  for (const Json& cell : cells)
    lines[place(cell["true"])][place(cell["predicted"])] = with_commas(cell["rows"]);
  return "\n" + format_table(lines, "l" + std::string(classes.size(), 'r'));
}

}  // namespace

void Diagnosis::add(std::span<const float> outputs, std::span<const float> labels) {
  if (task_ != Task::binary && task_ != Task::multiclass) return;
  for (int64_t row = 0; row < std::ssize(labels); ++row) {
    const std::span<const float> logits = outputs.subspan(row * width_, width_);
    if (std::isnan(labels[row]) || std::isnan(logits[0])) continue;
    const int64_t predicted = width_ == 1 ? static_cast<int64_t>(logits[0] > 0)
                                          : std::ranges::max_element(logits) - logits.begin();
    ++confused_[{static_cast<int64_t>(labels[row]), predicted}];
    if (width_ == 1) ranked_.emplace_back(logits[0], labels[row]);
  }
}

void Diagnosis::sort() {
  if (!std::ranges::is_sorted(ranked_)) std::ranges::sort(ranked_);
}

// Tenths of the rows by predicted probability, since clicks are all improbable. Ties stay together.
std::vector<Diagnosis::Bin> Diagnosis::bins() {
  sort();
  std::vector<Bin> all;
  size_t tenth = 0;
  for (size_t row = 0; row < ranked_.size(); ++row) {
    const auto [logit, label] = ranked_[row];
    if (row == 0 || (10 * row / ranked_.size() > tenth && logit > ranked_[row - 1].first)) {
      tenth = 10 * row / ranked_.size();
      all.emplace_back();
    }
    ++all.back().rows;
    all.back().predicted += 1 / (1 + std::exp(-double{logit}));
    all.back().observed += label;
  }
  return all;
}

// The precision at each distinct threshold, weighted by the recall that it adds.
double Diagnosis::average_precision() {
  sort();
  double sum = 0;
  double positives = 0;
  double counted = 0;
  for (size_t row = ranked_.size(); row-- > 0;) {
    positives += ranked_[row].second;
    if (row > 0 && ranked_[row - 1].first == ranked_[row].first) continue;
    sum += (positives - std::exchange(counted, positives)) * positives /
           static_cast<double>(ranked_.size() - row);
  }
  return sum / positives;
}

Json Diagnosis::scores() {
  Bin total;
  double error = 0;
  for (const Bin& bin : bins()) {
    total.predicted += bin.predicted;
    total.observed += bin.observed;
    error += std::abs(bin.predicted - bin.observed) / static_cast<double>(ranked_.size());
  }
  if (total.observed == 0) return Json::object();
  return {{"pr_auc", average_precision()},
          {"calibration_ratio", total.predicted / total.observed},
          {"calibration_error", error}};
}

Json Diagnosis::tables(const Words& classes) {
  Json found = Json::object();
  for (const Bin& bin : bins()) {
    const auto rows = static_cast<double>(bin.rows);
    found["calibration"].push_back({{"rows", bin.rows},
                                    {"predicted", bin.predicted / rows},
                                    {"observed", bin.observed / rows}});
  }
  for (const auto& [cell, rows] : confused_) {
    found["confusion"].push_back(
        {{"true", classes[cell.first]}, {"predicted", classes[cell.second]}, {"rows", rows}});
  }
  return found;
}

std::string describe_diagnosis(const Json& tables) {
  std::string text = tables.contains("confusion") ? describe_confusion(tables["confusion"]) : "";
  if (!tables.contains("calibration")) return text;
  Lines lines{{"calibration", "rows", "predicted", "observed"}};
  for (const Json& bin : tables["calibration"]) {
    lines.push_back({fmt::format("bin {}", lines.size()), with_commas(bin["rows"]),
                     fmt::format("{:.4f}", bin["predicted"].get<double>()),
                     fmt::format("{:.4f}", bin["observed"].get<double>())});
  }
  return text + "\n" + format_table(lines, "lrrr");
}

}  // namespace disttrain
