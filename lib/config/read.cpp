#include "config/read.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "config/suggest.h"
#include "core/text.h"

namespace disttrain {
namespace {

constexpr size_t longest_list = 1000;

std::string join_key(const std::string& section, const std::string& name) {
  return section.empty() ? name : section + "." + name;
}

void read_section(const Document& document, const std::string& key, const Json& section,
                  Configurable& settings, const std::string& type = {});

// Reads one JSON value into the member that an option points to.
class ValueReader {
 public:
  ValueReader(const Document& document, std::string key, const Json& value, const Option& option)
      : document_(document), key_(std::move(key)), value_(value), option_(option) {}

  void operator()(bool* target) const {
    if (!value_.is_boolean()) reject();
    *target = value_.get<bool>();
  }

  void operator()(int64_t* target) const { *target = whole_number(value_); }
  void operator()(double* target) const { *target = number(value_); }
  void operator()(std::string* target) const { *target = is_none() ? "" : text(); }

  void operator()(fs::path* target) const {
    *target = is_none() ? fs::path() : document_.resolve(key_, text());
  }

  template <class T>
  void operator()(std::optional<T>* target) const {
    target->reset();
    if (!value_.is_null() && value_ != "auto") (*this)(&target->emplace());
  }

  void operator()(std::vector<int64_t>* target) const {
    target->clear();
    for (const Json& element : list()) target->push_back(whole_number(element));
  }

  void operator()(std::vector<double>* target) const {
    target->clear();
    for (const Json& element : list()) target->push_back(number(element));
  }

  // The config's own size limits this list: it may name every column of a table.
  void operator()(Words* target) const {
    target->clear();
    if (!value_.is_array()) return target->push_back(text());
    for (const Json& element : value_) {
      if (!element.is_string()) reject();
      target->push_back(element);
    }
  }

  void operator()(const Option::Collection& collection) const {
    if (collection.keyed && !value_.is_object()) reject();
    collection.clear();
    for (const auto& [name, value] : (collection.keyed ? value_ : list()).items()) {
      const Option element = collection.append(name);
      std::visit(ValueReader(document_, join_key(key_, name), value, element), element.target);
    }
  }

  void operator()(NumberOrWord* target) const {
    if (!value_.is_string()) {
      *target = {.number = number(value_)};
    } else if (std::ranges::count(option_.words, text()) > 0) {
      *target = {.word = text()};
    } else {
      reject();
    }
  }

  void operator()(WordMap* target) const {
    if (!value_.is_object()) reject();
    target->clear();
    for (const auto& [name, value] : value_.items()) {
      if (!value.is_string()) reject();
      const std::string& word = target->emplace_back(name, value).second;
      if (std::ranges::count(option_.words, word) == 0) {
        document_.fail(join_key(key_, name), fmt::format("{} cannot be used here.{}", excerpt(word),
                                                         suggest(word, option_.words)));
      }
    }
  }

  void operator()(const Option::Choice& choice) const {
    const std::string word = text();
    const auto found = std::ranges::find(option_.words, word);
    if (found == option_.words.end()) reject_word(key_, word, option_.words);
    choice.set(found - option_.words.begin());
  }

  void operator()(Configurable* section) const {
    if (value_.is_object()) return read_section(document_, key_, value_, *section);
    const char* name = section->option_for(value_);
    if (name == nullptr) reject();
    read_section(document_, key_, Json{{name, value_}}, *section);
  }

  void operator()(const Option::TypedSection& section) const {
    const Json rest = select(section);
    read_section(document_, key_, rest, *section.current(), *section.type);
  }

  // Returns the section's other keys.
  Json select(const Option::TypedSection& section) const {
    if (!value_.is_object() && !value_.is_string()) reject();
    Json rest = value_.is_string() ? Json{{"type", value_}} : value_;
    if (rest.contains("type") || section.type->empty()) {
      select_type(section, value_.is_string() ? key_ : key_ + ".type", rest);
      rest.erase("type");
    }
    return rest;
  }

 private:
  void select_type(const Option::TypedSection& section, const std::string& key,
                   const Json& fields) const {
    std::vector<std::string> names;
    for (const TypeName& type : section.types) names.push_back(type.name);
    if (!fields.contains("type") || !fields["type"].is_string()) {
      document_.fail(key, fmt::format("name the {}.{}", option_.name, suggest("", names)));
    }
    const std::string word = fields["type"];
    const auto found = std::ranges::find_if(section.types, [&](const TypeName& type) {
      return type.name == word || std::ranges::count(type.aliases, word) > 0;
    });
    if (found == section.types.end()) reject_word(key, word, names);
    // A type that is selected already keeps the defaults that were set for it.
    if (found->name != *section.type) section.select(found - section.types.begin());
  }

  bool is_none() const { return value_.is_null() && !option_.required; }

  const Json& list() const {
    if (!value_.is_array()) reject();
    if (value_.size() > longest_list) {
      document_.fail(key_, fmt::format("a list may have at most {} entries", longest_list));
    }
    return value_;
  }

  double number(const Json& value) const {
    if (!value.is_number()) reject();
    const double number = value.get<double>();
    const Bounds& bounds = option_.bounds;
    if (bounds.excludes_min ? number <= bounds.min : number < bounds.min) reject();
    if (bounds.excludes_max ? number >= bounds.max : number > bounds.max) {
      if (bounds.max != Bounds{}.max) reject();
      document_.fail(key_, fmt::format("{} is past the limit of {:g}", value.dump(), bounds.max));
    }
    return number;
  }

  int64_t whole_number(const Json& value) const {
    const double exact = number(value);  // every bound is within a double's exact integers
    if (exact != std::floor(exact)) reject();
    return static_cast<int64_t>(exact);
  }

  std::string text() const {
    // In --set output=2027 the user typed a name, not a number.
    const std::string* typed = document_.typed_text(key_);
    if (typed != nullptr && value_.is_number()) return *typed;
    if (value_.is_number() && option_.takes_numbers) return value_.dump();
    if (!value_.is_string()) reject();
    std::string text = value_;
    if (text.empty() || text.find('\0') != std::string::npos) reject();
    return text;
  }

  [[noreturn]] void reject() const {
    const std::string given = value_.is_string()
                                  ? excerpt(value_.get<std::string>())
                                  : value_.dump(-1, ' ', true, Json::error_handler_t::replace);
    document_.fail(key_,
                   fmt::format("expected {}, but got {:.80}", describe_values(option_), given));
  }

  [[noreturn]] void reject_word(const std::string& key, const std::string& word,
                                const std::vector<std::string>& choices) const {
    document_.fail(key, fmt::format("{} is not a known {}.{}", excerpt(word), option_.name,
                                    suggest(word, choices)));
  }

  const Document& document_;
  std::string key_;
  const Json& value_;
  const Option& option_;
};

void read_value(const Document& document, const std::string& key, const Json& section,
                const Option& option) {
  const std::string full_key = join_key(key, option.name);
  if (section.contains(option.name)) {
    std::visit(ValueReader(document, full_key, section[option.name], option), option.target);
  } else if (option.required) {
    document.fail(full_key, fmt::format("this is required. {}", option.help));
  }
}

void refuse_unknown_keys(const Document& document, const std::string& key, const Json& section,
                         const std::vector<Option>& options, const std::string& type) {
  std::vector<std::string> names;
  if (!type.empty()) names.emplace_back("type");
  for (const Option& option : options) names.push_back(option.name);
  for (const auto& [name, value] : section.items()) {
    if (std::ranges::count(names, name) > 0 || (key.empty() && name == "$schema")) continue;
    document.fail(
        join_key(key, name),
        fmt::format("unknown key{}.{}", type.empty() ? "" : " for " + type, suggest(name, names)));
  }
}

void read_section(const Document& document, const std::string& key, const Json& section,
                  Configurable& settings, const std::string& type) {
  const std::vector<Option> options = Options::of(settings);
  refuse_unknown_keys(document, key, section, options, type);
  for (const Option& option : options) read_value(document, key, section, option);
  try {
    settings.check();
  } catch (const OptionError& error) {
    document.fail(join_key(key, error.key), error.what());
  }
}

}  // namespace

void read_options(const Document& document, Configurable& settings) {
  read_section(document, "", document.root(), settings);
}

void read_option(const Document& document, Configurable& settings, const std::string& name) {
  const std::vector<Option> options = Options::of(settings);
  refuse_unknown_keys(document, "", document.root(), options, "");
  for (const Option& option : options) {
    if (option.name == name) read_value(document, "", document.root(), option);
  }
}

void select_option(const Document& document, Configurable& settings, const std::string& name) {
  const std::vector<Option> options = Options::of(settings);
  const Option& option = *std::ranges::find(options, name, &Option::name);
  if (!document.root().contains(name)) return read_value(document, "", document.root(), option);
  ValueReader(document, name, document.root()[name], option)
      .select(std::get<Option::TypedSection>(option.target));
}

}  // namespace disttrain
