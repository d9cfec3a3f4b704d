#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/error.h"
#include "core/file.h"
#include "core/json.h"

// Typed settings. A struct declares each of its members once, with help and bounds; the member's
// initial value is the default. Parsing, messages and the reference all come from that.
namespace disttrain {

class Options;

class Configurable {
 public:
  virtual ~Configurable() = default;
  virtual void declare(Options& options) = 0;

  // Throws OptionError if values that are each valid do not go together.
  virtual void check() const {}

  // The option that a bare value in the section's place stands for; null if there is none.
  virtual const char* option_for(const Json& /*bare*/) const { return nullptr; }
};

// A fault in one option, named from the section that throws it.
class OptionError : public InputError {
 public:
  template <class... Args>
  OptionError(std::string key, fmt::format_string<Args...> format, Args&&... args)
      : InputError(format, std::forward<Args>(args)...), key(std::move(key)) {}

  std::string key;
};

struct Bounds {
  double min = 0;
  double max = 1e15;
  bool excludes_min = false;
  bool excludes_max = false;
};

inline constexpr Bounds any_number{.min = -Bounds{}.max};
inline constexpr Bounds positive{.excludes_min = true};
inline constexpr Bounds at_least_one{.min = 1};
inline constexpr Bounds below_one{.max = 1, .excludes_max = true};

struct TypeName {
  std::string name;
  std::string summary;
  std::vector<std::string> aliases{};
};

// One value of a section's "type", and how to make its options.
template <class T>
struct Entry {
  TypeName type;
  std::function<std::unique_ptr<T>()> make;
};

template <class T>
using Catalogue = std::vector<Entry<T>>;

// A section whose options depend on its "type".
template <class T>
struct Typed {
  std::string type;
  std::shared_ptr<T> value;

  T* operator->() const { return value.get(); }
  T& operator*() const { return *value; }

  void select(const Entry<T>& entry) { *this = {entry.type.name, entry.make()}; }
  void select(const Catalogue<T>& catalogue, std::string_view name) {
    for (const Entry<T>& entry : catalogue) {
      if (entry.type.name == name) return select(entry);
    }
    throw Error("the catalogue has no {}", name);
  }
};

// A number, or a word in its place. `word` is empty when a number was given.
struct NumberOrWord {
  double number = 0;
  std::string word{};
};

// Names, in the order written, each with one of the option's words.
using WordMap = std::vector<std::pair<std::string, std::string>>;

using Words = std::vector<std::string>;

// Sections of one kind under names that the user chooses, in the order written.
template <class T>
using Named = std::vector<std::pair<std::string, T>>;

struct Option {
  struct Choice {
    std::function<size_t()> get;
    std::function<void(size_t)> set;
  };
  struct TypedSection {
    std::vector<TypeName> types;
    const std::string* type;  // empty until one is selected
    std::function<Configurable*()> current;
    std::function<void(size_t)> select;
  };
  // Any number of values of one kind: a list, or an object whose keys the user chooses.
  struct Collection {
    bool keyed;
    std::function<void()> clear;
    std::function<Option(const std::string& key)> append;  // valid until the next call
    std::function<std::vector<Option>()> elements;
  };
  using Target = std::variant<bool*, int64_t*, double*, std::string*, fs::path*,
                              std::optional<bool>*, std::optional<int64_t>*, std::optional<double>*,
                              std::vector<int64_t>*, std::vector<double>*, Words*, NumberOrWord*,
                              WordMap*, Choice, Configurable*, TypedSection, Collection>;

  std::string name;
  std::string help;
  Target target;
  Bounds bounds{};
  std::vector<std::string> words{};
  bool required = false;
  bool takes_numbers = false;  // for text: a number stands for its digits
};

class Options {
 public:
  static std::vector<Option> of(Configurable& settings) {
    Options options;
    settings.declare(options);
    return std::move(options.list_);
  }

  // A plain value or a nested section. An empty optional, text or path is written as null.
  template <class T>
  Option& add(std::string name, T& member, std::string help, Bounds bounds = {}) {
    return list_.emplace_back(std::move(name), std::move(help), &member, bounds);
  }

  // An enum whose enumerators are spelled `words`, in order.
  template <class Enum>
  void add_choice(std::string name, Enum& member, std::string help,
                  std::vector<std::string> words) {
    Option::Choice choice{[&member] { return static_cast<size_t>(member); },
                          [&member](size_t index) { member = static_cast<Enum>(index); }};
    list_.emplace_back(std::move(name), std::move(help), std::move(choice)).words =
        std::move(words);
  }

  // Required unless a type is selected already. The catalogue must outlive the options.
  template <class T>
  void add_typed(std::string name, Typed<T>& member, std::string help,
                 const Catalogue<T>& catalogue) {
    list_.emplace_back(std::move(name), std::move(help), section_of(member, catalogue)).required =
        member.type.empty();
  }

  // An object of plain values or sections. `noun` says what its keys are.
  template <class T>
  void add_named(std::string name, Named<T>& member, std::string help, const std::string& noun,
                 Bounds bounds = {}) {
    add_collection(std::move(name), member, std::move(help), true, [=](auto& entry, auto* key) {
      if (key != nullptr) entry.first = *key;
      return Option{entry.first.empty() ? noun : entry.first, "", &entry.second, bounds};
    });
  }

  // A list of lists or of sections.
  template <class T>
  void add_list(std::string name, std::vector<T>& member, std::string help) {
    add_collection(std::move(name), member, std::move(help), false,
                   [](T& entry, auto*) { return Option{"", "", &entry}; });
  }

  // A list of sections, each with a "type". `noun` says what one is.
  template <class T>
  Option& add_typed_list(std::string name, std::vector<Typed<T>>& member, std::string help,
                         const std::string& noun, const Catalogue<T>& catalogue) {
    return add_collection(std::move(name), member, std::move(help), false,
                          [noun, &catalogue](Typed<T>& entry, auto*) {
                            return Option{noun, "", section_of(entry, catalogue)};
                          });
  }

  // An option that was added earlier.
  Option& operator[](std::string_view name) {
    return *std::ranges::find(list_, name, &Option::name);
  }

 private:
  template <class T>
  static Option::TypedSection section_of(Typed<T>& member, const Catalogue<T>& catalogue) {
    Option::TypedSection section{
        .types = {},
        .type = &member.type,
        .current = [&member]() -> Configurable* { return member.value.get(); },
        .select = [&member, &catalogue](size_t index) { member.select(catalogue[index]); }};
    for (const Entry<T>& entry : catalogue) section.types.push_back(entry.type);
    return section;
  }

  // describe(element, its new key or null) gives an element's option.
  template <class Vector, class Describe>
  Option& add_collection(std::string name, Vector& member, std::string help, bool keyed,
                         const Describe& describe) {
    const auto append = [&member, describe](const std::string& key) {
      return describe(member.emplace_back(), &key);
    };
    const auto elements = [&member, describe] {
      std::vector<Option> all;
      for (auto& entry : member) all.push_back(describe(entry, static_cast<std::string*>(nullptr)));
      return all;
    };
    return list_.emplace_back(
        std::move(name), std::move(help),
        Option::Collection{keyed, [&member] { member.clear(); }, append, elements});
  }

  std::vector<Option> list_;
};

}  // namespace disttrain
