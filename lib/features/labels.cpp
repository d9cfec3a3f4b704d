#include "features/labels.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/pipeline.h"
#include "core/text.h"
#include "data/id_list.h"
#include "data/samples.h"
#include "features/summary_rows.h"

namespace disttrain {
namespace {

using Choice = LabelOptions::Task;

constexpr int32_t most_classes = 1'000'000;

// A final full stop is a slip of the pen, as in the Adult test file.
std::string_view class_of(const Cells& cells, int32_t code) {
  const std::string_view id = cells.id(code);
  return id.size() > 1 && id.ends_with('.') ? id.substr(0, id.size() - 1) : id;
}

bool is_regression(const TrainingRows& rows, const std::string& column) {
  constexpr int32_t most_whole_classes = 20;
  StringIndex distinct;
  int64_t numbers = 0;
  int64_t others = 0;
  bool has_fractions = false;
  rows.for_each_value(column, [&](const Cells& cells, int32_t code, int64_t count) {
    const std::string_view text = plain_id(cells.text(code));
    const bool is_number = read_number(text).any();
    (is_number ? numbers : others) += count;
    has_fractions =
        has_fractions || (is_number && text.find_first_of(".,") != std::string_view::npos);
    if (distinct.size() <= most_whole_classes) distinct.add(text);
  });
  // A stray word among numbers is then refused with its line, and does not become a class.
  if (others > 0) return numbers >= 9 * others;
  return distinct.size() > (has_fractions ? 2 : most_whole_classes);
}

// write(value_of(cells, code)) for each row that is in a part.
void write_column(const TrainingRows& rows, const std::string& column, const Spool<float>& spool,
                  float otherwise, const std::function<float(const Cells&, int32_t)>& value_of) {
  const auto encode = [&](int64_t index) {
    const Table::Block& block = rows.table.blocks()[index];
    std::vector<float> values(block.rows.size(), otherwise);
    const std::span<const Split> splits = block.rows.of(rows.splits);
    if (std::ranges::count(splits, Split::none) == std::ssize(splits)) return values;
    const Cells cells = rows.table.read(block, column);
    std::vector<float> by_code(cells.distinct(), NAN);
    for (size_t row = 0; row < values.size(); ++row) {
      if (splits[row] == Split::none) continue;
      float& known = by_code[cells.codes()[row]];
      values[row] = known = std::isnan(known) ? value_of(cells, cells.codes()[row]) : known;
    }
    return values;
  };
  map_in_order(std::ssize(rows.table.blocks()), encode,
               [&](const auto& values) { spool.append(values); });
}

Signature write_numbers(const TrainingRows& rows, const std::string& column, bool normalizes,
                        ArrayWriter& arrays, const Arrays* earlier) {
  const auto number = [](const Cells& cells, int32_t code) {
    const double value = cells.number(code);
    if (!(std::abs(value) < 1e18))
      cells.fail(code, "is no usable label: leave the cell empty if it is unknown");
    return value;
  };
  Moments moments;
  rows.for_each_value(column, [&](const Cells& cells, int32_t code, int64_t count) {
    moments.add(number(cells, code), count);
  });
  std::vector<float> scaling{0, 1};  // the mean and the deviation
  if (normalizes)
    scaling = {static_cast<float>(moments.mean()), static_cast<float>(moments.deviation())};
  if (earlier != nullptr)
    std::ranges::copy(earlier->get<float>(label_scaling).first(2), scaling.begin());
  write_column(rows, column, arrays.spool<float>("labels"), no_label,
               [&](const Cells& cells, int32_t code) {
                 return static_cast<float>((number(cells, code) - scaling[0]) / scaling[1]);
               });
  refuse_total(rows, column);
  arrays.note(fmt::format("label     {}: regression, with mean {:.4g} and deviation {:.4g}", column,
                          moments.mean(), moments.deviation()));
  arrays.add(std::string("fitted.") + label_scaling, scaling);
  return {.inputs = {}, .label_scale = scaling[1]};
}

// Finds the classes, and refuses those that look like slips.
class ClassCollector {
 public:
  ClassCollector(Choice task, const Arrays* earlier) : task_(task) {
    const StringIndex known = earlier != nullptr ? read_ids(*earlier, class_list) : StringIndex();
    for (int32_t number = 0; number < known.size(); ++number)
      spellings_.emplace(fold_text(known[number]), known[number]);
  }

  void add(const Cells& cells, int32_t code, bool is_test) {
    const std::string_view name = class_of(cells, code);
    const int32_t known = found.size();
    if (found.add(name) < known) return;
    written.emplace_back(cells.text(code));
    const auto [entry, is_new] = spellings_.emplace(fold_text(name), name);
    if (task_ != Choice::multiclass && entry->second != name) {
      cells.fail(
          code,
          fmt::format(
              R"(looks like the class {}. Spell them alike, or set dataset.task to "multiclass")",
              excerpt(entry->second)));
    }
    if (known == most_classes) cells.fail(code, "is one class more than the limit of a million");
    if (!is_new) return;
    if (spellings_.size() > 2 && task_ == Choice::binary)
      cells.fail(code, "is a third class, and the task is binary");
    if (is_test && spellings_.size() == 3 && task_ != Choice::multiclass) {
      cells.fail(code, "is neither of the two classes of the training data");
    }
    if (is_test) untrained.push_back(excerpt(name));
  }

  StringIndex found;
  Words written;  // the first spelling of each
  Words untrained;

 private:
  Choice task_;
  std::map<std::string, std::string> spellings_;
};

Signature write_classes(const TrainingRows& rows, const std::string& column, Choice task,
                        ArrayWriter& arrays, const Arrays* earlier) {
  ClassCollector collector(task, earlier);
  for (const bool is_test : {false, true}) {
    for (const Table::Block& block : rows.table.blocks()) {
      if (!rows.table.has(block, column)) continue;
      const bool is_apart = rows.table.file_of(block).split != Split::train;
      const auto counts = [&](int64_t row) {
        return rows.splits[row] != Split::none &&
               (is_apart || rows.splits[row] == Split::test) == is_test;
      };
      const Cells cells = rows.table.read(block, column);
      const std::vector<int32_t> tally = cells.tally(counts);
      for (int32_t code = 0; code < cells.distinct(); ++code) {
        if (tally[code] > 0) collector.add(cells, code, is_test);
      }
    }
  }
  const StringIndex classes =
      number_ids(collector.found, class_list, earlier, arrays.remarks()).ids;
  if (classes.size() < 2)
    throw OptionError("label", "every row of {} has the same {}", rows.table.name(), column);
  if (task == Choice::automatic) refuse_lone_class(rows, column);
  if (!collector.untrained.empty())
    arrays.warn("only held-out rows have the classes " + list_some(collector.untrained));
  if (task == Choice::automatic && classes.size() > 20 &&
      2 * int64_t{classes.size()} > rows.table.rows()) {
    throw OptionError(
        "label",
        R"({} has {} values in {} rows. If they are classes, set dataset.task to "multiclass")",
        column, classes.size(), rows.table.rows());
  }
  write_column(rows, column, arrays.spool<float>("labels"), no_label,
               [&](const Cells& cells, int32_t code) {
                 return static_cast<float>(classes.find(class_of(cells, code)));
               });
  write_ids(arrays, class_list, classes);
  const StringIndex before = earlier != nullptr ? read_class_names(*earlier) : StringIndex();
  StringIndex spellings;
  for (int32_t number = 0; number < classes.size(); ++number) {
    const int32_t today = collector.found.find(classes[number]);
    spellings.add(today < 0 ? before[number] : collector.written[today]);
  }
  write_ids(arrays, class_spellings, spellings);
  arrays.note(fmt::format("label     {}: {}", column, describe_classes(classes)));
  return Signature::of({}, classes.size());
}

}  // namespace

std::string find_label(const Table& table, const std::string& given, bool needed) {
  Words names = LabelOptions::usual_names();
  const std::string last_resort = names.back();  // y may be a coordinate
  names.pop_back();
  const std::string plain = table.find("label", given, names, /*needed=*/false);
  return plain.empty() ? table.find("label", given, {last_resort}, needed) : plain;
}

LabelColumns::LabelColumns(const Table& table, const LabelOptions& options)
    : label(find_label(table, options.label)),
      weight(table.find("weight", options.weight, {}, /*needed=*/false)),
      split(table.find("split", options.split, {}, /*needed=*/false)) {}

Signature write_labels(const TrainingRows& rows, const LabelColumns& columns,
                       const LabelOptions& options, ArrayWriter& arrays, const Arrays* earlier) {
  if (!columns.weight.empty()) {
    std::span<Split> trained = arrays.scratch<Split>(std::ssize(rows.splits));
    std::ranges::transform(rows.splits, trained.begin(),
                           [](Split split) { return split == Split::train ? split : Split::none; });
    write_column({rows.table, trained}, columns.weight, arrays.spool<float>("weights"), 1,
                 [](const Cells& cells, int32_t code) {
                   const double weight = cells.number(code);
                   if (std::isnan(weight) || weight < 0 || weight >= 1e12)
                     cells.fail(code, "is no weight: it must be a number from 0");
                   return static_cast<float>(weight);
                 });
  }
  const bool regresses = earlier != nullptr                  ? earlier->has(label_scaling)
                         : options.task == Choice::automatic ? is_regression(rows, columns.label)
                                                             : options.task == Choice::regression;
  return regresses ? write_numbers(rows, columns.label, options.normalize_label, arrays, earlier)
                   : write_classes(rows, columns.label, options.task, arrays, earlier);
}

KnownLabels::KnownLabels(const Arrays& fitted)
    : scaling_(fitted.get_or_none<float>(label_scaling)) {
  if (scaling_.empty()) classes_ = read_ids(fitted, class_list);
}

std::vector<float> KnownLabels::of(const Cells& cells) const {
  return cells.map([&](int32_t code) {
    if (cells.is_missing(code)) return no_label;
    if (!scaling_.empty())
      return static_cast<float>((cells.number(code) - scaling_[0]) / scaling_[1]);
    const int32_t number = classes_.find(class_of(cells, code));
    if (number < 0) cells.fail(code, "is not a class that the model was trained on");
    return static_cast<float>(number);
  });
}

}  // namespace disttrain
