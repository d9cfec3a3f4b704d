#pragma once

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
  using Target =
      std::variant<bool*, int64_t*, double*, std::string*, fs::path*, std::optional<int64_t>*,
                   std::optional<double>*, std::vector<int64_t>*, NumberOrWord*, WordMap*, Choice,
                   Configurable*, TypedSection>;

  std::string name;
  std::string help;
  Target target;
  Bounds bounds{};
  std::vector<std::string> words{};
  bool required = false;
};

class Options {
 public:
  static std::vector<Option> of(Configurable& settings) {
    Options options;
    settings.declare(options);
    return std::move(options.list_);
  }

  // A plain value or a nested section. An empty optional or path is written as null.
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
    Option::TypedSection section{
        .types = {},
        .type = &member.type,
        .current = [&member]() -> Configurable* { return member.value.get(); },
        .select = [&member, &catalogue](size_t index) { member.select(catalogue[index]); }};
    for (const Entry<T>& entry : catalogue) section.types.push_back(entry.type);
    list_.emplace_back(std::move(name), std::move(help), std::move(section)).required =
        member.type.empty();
  }

 private:
  std::vector<Option> list_;
};

}  // namespace disttrain
