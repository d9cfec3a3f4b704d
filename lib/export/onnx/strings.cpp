// What the readers do to text, in ONNX's operations.
#include <set>

#include "export/onnx/parts.h"
#include "features/words.h"
#include "table/block.h"
#include "table/spelling.h"

namespace disttrain {
namespace {

// StringSplit's last dimension is empty if all its texts are, so "" is put after the pieces.
Name first_piece(OnnxBuilder& onnx, const Name& texts, const OnnxBuilder::Attributes& how) {
  const Name empty =
      onnx("Expand", {onnx.text(""), onnx("Shape", {onnx("Unsqueeze", {texts, onnx.list({-1})})})});
  const Name pieces = onnx("Concat", {onnx("StringSplit", {texts}, how, 2), empty}, {{"axis", -1}});
  return onnx("Gather", {pieces, onnx.whole(0)}, {{"axis", -1}});
}

// The strings that `keys` lists become its values, and the others stay.
Name replace(OnnxBuilder& onnx, const Name& texts, const Words& keys, const Words& values) {
  const std::string same = "\x01";
  const Name found =
      onnx("ai.onnx.ml.LabelEncoder", {texts},
           {{"keys_strings", keys}, {"values_strings", values}, {"default_string", same}});
  return onnx("Where", {onnx("Equal", {found, onnx.text(same)}), texts, found});
}

Name tokenize(OnnxBuilder& onnx, const Name& texts,
              std::pair<std::string, OnnxBuilder::Attribute> how) {
  const Name tokens = onnx("com.microsoft.Tokenizer", {texts},
                           {{"mark", 0}, {"mincharnum", 1}, {"pad_value", ""}, std::move(how)});
  return onnx.typed(tokens, OnnxBuilder::Type::text);
}

// Joins each row of {batch, length} strings, by halving its length again and again.
Name join_rows(OnnxBuilder& onnx, Name rows) {
  const Name empty =
      onnx("Expand",
           {onnx.text(""),
            onnx("Concat", {onnx("Shape", {rows}, {{"end", 1}}), onnx.list({1})}, {{"axis", 0}})});
  for (int64_t length = 1; length < longest_line; length *= 2) {
    const Name padded = onnx("Concat", {rows, empty}, {{"axis", 1}});
    const auto every_other = [&](int64_t first, int64_t end) {
      return onnx("Slice",
                  {padded, onnx.list({first}), onnx.list({end}), onnx.list({1}), onnx.list({2})});
    };
    rows = onnx("StringConcat",
                {every_other(0, -1), every_other(1, std::numeric_limits<int64_t>::max())});
  }
  return onnx("Gather", {rows, onnx.whole(0)}, {{"axis", 1}});
}

}  // namespace

Name as_plain_id(OnnxBuilder& onnx, const Name& texts) {
  const Name trimmed = first_piece(onnx, texts, {{"maxsplit", 0}});
  const Name is_padded = onnx("RegexFullMatch", {trimmed}, {{"pattern", "-?[0-9]+[.,]00?"}});
  Name digits = trimmed;
  for (const char* mark : {".", ","})
    digits = first_piece(onnx, digits, {{"delimiter", mark}, {"maxsplit", 1}});
  const Name whole = onnx("Where", {is_padded, digits, trimmed});
  const Words words{"TRUE", "True", "FALSE", "False"};
  Words plain;
  for (const std::string& word : words) plain.emplace_back(plain_id(word));
  return replace(onnx, whole, words, plain);
}

Name look_up(OnnxBuilder& onnx, const Name& texts, const StringIndex& ids, int64_t first,
             int64_t otherwise, const Named<int64_t>& others) {
  Words keys;
  Shape values;
  for (int32_t number = 0; number < ids.size(); ++number) {
    keys.emplace_back(ids[number]);
    values.push_back(first + number);
  }
  std::set<std::string_view> listed;
  for (const auto& [key, value] : others) {
    if (ids.find(key) >= 0 || !listed.insert(key).second) continue;
    keys.push_back(key);
    values.push_back(value);
  }
  return onnx("ai.onnx.ml.LabelEncoder", {texts},
              {{"keys_strings", keys}, {"values_int64s", values}, {"default_int64", otherwise}});
}

// ONNX's own lower-casing needs a locale on the server, so each character is folded by a table. The
// space keeps the last dimension from being empty.
Name split_words(OnnxBuilder& onnx, const Name& texts) {
  const Name letters =
      tokenize(onnx, onnx("StringConcat", {texts, onnx.text(" ")}), {"separators", Words{""}});
  const auto [changed, folded] = character_foldings();
  const Name joined = join_rows(onnx, replace(onnx, letters, changed, folded));
  return tokenize(onnx, onnx("StringConcat", {joined, onnx.text(line_breaks()[0])}),
                  {"tokenexp", word_pattern()});
}

}  // namespace disttrain
