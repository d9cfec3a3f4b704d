// A table's features, in ONNX's operations. Numbers come as doubles, with NaN for none; dates as
// such numbers of seconds since 1970; and all else as strings.
#include <chrono>
#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "core/text.h"
#include "export/onnx/parts.h"
#include "features/feature.h"
#include "features/hashing.h"
#include "features/look_alikes.h"
#include "features/words.h"

namespace disttrain {
namespace {

using Kind = Feature::Kind;
using Type = OnnxBuilder::Type;

// Standard ONNX cannot fold case, so the usual spellings are listed.
void add_other_cases(const StringIndex& known, Named<int64_t>& rows) {
  const LookAlikes twins(known);
  for (int32_t number = 0; !twins.empty() && number < known.size(); ++number) {
    if (twins.find(known[number]) != number) continue;
    std::string spelling = lower_case(known[number]);
    rows.emplace_back(spelling, reserved_rows + number);
    for (char& letter : spelling) {
      letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
      if (&letter == spelling.data()) rows.emplace_back(spelling, reserved_rows + number);
    }
    rows.emplace_back(spelling, reserved_rows + number);
  }
}

class Columns {
 public:
  Columns(OnnxBuilder& onnx, const SavedModel& model)
      : onnx_(onnx), batch_(batch_of(model.graph.signature)) {
    missing_.assign(missing_words.begin(), missing_words.end());
    const Json dataset = write_options(*model.settings.dataset);
    for (const std::string word : dataset.value("not_missing", Json::array())) {
      if (!word.empty()) std::erase(missing_, word);
    }
    for (const std::string word : dataset.value("missing", Json::array())) missing_.push_back(word);
  }

  // {batch, features}, all at once: a graph's nodes may have thousands.
  Name dense(const std::vector<const Feature*>& features) {
    Words columns;
    for (const Feature* feature : features)
      columns.push_back(onnx_("Unsqueeze", {column(*feature), onnx_.list({1})}));
    const auto each = [&](auto member) {
      std::vector<double> values;
      for (const Feature* feature : features) values.push_back(std::invoke(member, *feature));
      return onnx_.constant(Type::f64, {std::ssize(values)}, std::as_bytes(std::span(values)));
    };
    const auto where = [&](auto member) {
      return onnx_("Greater", {each(member), onnx_.precise(0)});
    };
    const Name x = onnx_("Concat", columns, {{"axis", 1}});
    const Name absent = onnx_("IsNaN", {x});
    const Name log = onnx_(
        "Mul",
        {onnx_("Sign", {x}), onnx_("Log", {onnx_("Add", {onnx_("Abs", {x}), onnx_.precise(1)})})});
    const Name taken = onnx_(
        "Where", {absent, each(&Feature::fill), onnx_("Where", {where(&Feature::log), log, x})});
    const Name scaled =
        onnx_("Div", {onnx_("Sub", {taken, each(&Feature::mean)}), each(&Feature::deviation)});
    const Name clipped =
        onnx_("Clip", {scaled, onnx_.precise(-largest_value), onnx_.precise(largest_value)});
    const Name is_flag =
        where([](const Feature& feature) { return feature.kind == Kind::absence; });
    return onnx_.cast(onnx_("Where", {is_flag, onnx_.cast(absent, Type::f64), clipped}), Type::f32);
  }

  Name rows(const Feature& feature) {
    if (feature.kind == Kind::cross) return cross(feature);
    if (feature.is_bag()) return bag(feature);
    if (feature.kind == Kind::category)
      return rows_of_ids(feature, as_plain_id(onnx_, column(feature)), missing_, missing_row);
    const Name absent = onnx_("IsNaN", {column(feature)});
    const Name x = onnx_("Where", {absent, onnx_.precise(0), column(feature)});
    const Name place =
        feature.kind == Kind::bucket ? bucket(feature, x) : date_part(feature.part, x);
    return onnx_("Where", {absent, onnx_.whole(missing_row),
                           onnx_("Add", {place, onnx_.whole(reserved_rows)})});
  }

 private:
  Name column(const Feature& feature) {
    const bool is_text = feature.kind == Kind::category || feature.is_bag();
    Name& name = inputs_[{feature.column, is_text}];
    if (name.empty())
      name = onnx_.input(feature.column, is_text ? Type::text : Type::f64, {batch_});
    return name;
  }

  // Those that are among `blanks` get the row `blank`.
  Name rows_of_ids(const Feature& feature, const Name& ids, const Words& blanks, int64_t blank) {
    Named<int64_t> others;
    for (const std::string& word : blanks) others.emplace_back(word, blank);
    if (feature.kind == Kind::category) add_other_cases(feature.vocabulary, others);
    Name known = look_up(onnx_, ids, feature.vocabulary, reserved_rows, unseen_row, others);
    if (feature.hash == 0) return known;
    const Name hash = onnx_.typed(
        onnx_("com.microsoft.MurmurHash3", {ids}, {{"positive", 1}, {"seed", 0}}), Type::u32);
    return onnx_("Where", {onnx_("Equal", {known, onnx_.whole(blank)}), known,
                           hashed_row(onnx_.cast(hash, Type::i64), feature)});
  }

  Name hashed_row(const Name& key, const Feature& feature) {
    return onnx_("Add",
                 {onnx_("Mod", {key, onnx_.whole(feature.hash)}), onnx_.whole(reserved_rows)});
  }

  Name cross(const Feature& feature) {
    Name key = onnx_.whole(0);
    for (const Feature& part : feature.crossed) {
      key = onnx_("Mul", {onnx_("Add", {key, rows(part)}), onnx_.whole(cross_multiplier)});
      key = onnx_("Mod", {key, onnx_.whole(cross_modulus)});
    }
    return hashed_row(key, feature);
  }

  Name bag(const Feature& feature) {
    Name found;
    if (feature.kind == Kind::text) {
      Named<int64_t> gaps;
      for (const std::string& word : missing_) gaps.emplace_back(word, 1);
      const Name is_gap =
          onnx_("Equal", {look_up(onnx_, column(feature), {}, 0, 0, gaps), onnx_.whole(1)});
      Words blanks = line_breaks();
      blanks.emplace_back();
      found = rows_of_ids(
          feature, split_words(onnx_, onnx_("Where", {is_gap, onnx_.text(""), column(feature)})),
          blanks, -1);
    } else {
      const std::string separator = feature.separator.empty() ? "|" : feature.separator;
      const Name ended = onnx_("StringConcat", {column(feature), onnx_.text(separator)});
      found = rows_of_ids(
          feature, as_plain_id(onnx_, onnx_("StringSplit", {ended}, {{"delimiter", separator}}, 2)),
          missing_, -1);
    }
    if (feature.max_length == 0) return found;
    const Name places =
        onnx_("CumSum",
              {onnx_.cast(onnx_("Greater", {found, onnx_.whole(-1)}), Type::i64), onnx_.whole(1)});
    return onnx_("Where", {onnx_("Greater", {places, onnx_.whole(feature.max_length)}),
                           onnx_.whole(-1), found});
  }

  Name bucket(const Feature& feature, const Name& x) {
    std::vector<double> starts = feature.boundaries;
    starts.push_back(INFINITY);  // so that there is one
    const Name all =
        onnx_.constant(Type::f64, {std::ssize(starts)}, std::as_bytes(std::span(starts)));
    const Name reached = onnx_("GreaterOrEqual", {onnx_("Unsqueeze", {x, onnx_.list({1})}), all});
    const Name count =
        onnx_("ReduceSum", {onnx_.cast(reached, Type::i64), onnx_.list({1})}, {{"keepdims", 0}});
    return onnx_("Min", {count, onnx_.whole(std::ssize(feature.boundaries))});
  }

  // By a table of one cycle: the hours of a day, or the days of the 400 years from 1900.
  Name date_part(const std::string& part, const Name& seconds) {
    using namespace std::chrono;
    const double unit = part == "hour" ? 3'600 : 86'400;
    const int64_t cycle = part == "hour" ? 24 : 146'097;
    const double start = duration<double>(sys_days(year(1900) / 1 / 1).time_since_epoch()).count();
    std::vector<uint8_t> table;
    for (int64_t place = 0; place < cycle; ++place)
      table.push_back(part_of_date(part, start + unit * static_cast<double>(place)));
    const Name units = onnx_.cast(
        onnx_("Floor",
              {onnx_("Div", {onnx_("Sub", {seconds, onnx_.precise(start)}), onnx_.precise(unit)})}),
        Type::i64);
    const Name place = part == "year"
                           ? onnx_("Clip", {units, onnx_.whole(0), onnx_.whole(cycle - 1)})
                           : onnx_("Mod", {units, onnx_.whole(cycle)});
    return onnx_.cast(
        onnx_("Gather",
              {onnx_.constant(Type::u8, {cycle}, std::as_bytes(std::span(table))), place}),
        Type::i64);
  }

  OnnxBuilder& onnx_;
  std::string batch_;
  Words missing_;
  std::map<std::pair<std::string, bool>, Name> inputs_;
};

Name scale_rows(OnnxBuilder& onnx, const Name& values) {
  const Name sums = onnx("ReduceL1", {values, onnx.list({1})});
  return onnx("Div",
              {values, onnx("Where", {onnx("Equal", {sums, onnx.real(0)}), onnx.real(1), sums})});
}

}  // namespace

Words add_columns(OnnxBuilder& onnx, const SavedModel& model) {
  const std::vector<Feature> features = load_features(*model.fitted);
  Columns columns(onnx, model);
  std::vector<const Feature*> dense;
  for (const Feature& feature : features) {
    if (feature.is_dense()) dense.push_back(&feature);
  }
  Words values;
  if (!dense.empty()) values.push_back(columns.dense(dense));
  if (!dense.empty() && model.fitted->has("rows_normalized") &&
      model.fitted->count("rows_normalized") != 0)
    values[0] = scale_rows(onnx, values[0]);
  for (const Feature& feature : features) {
    if (!feature.is_dense()) values.push_back(columns.rows(feature));
  }
  return values;
}

}  // namespace disttrain
