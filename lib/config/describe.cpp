#include "config/describe.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/overloaded.h"

namespace disttrain {
namespace {

// A section with one option set is written as the bare value that stands for it, if one does.
Json shortest_form(Configurable& section) {
  Json fields = write_options(section);
  Json given = Json::object();
  for (const auto& [name, value] : fields.items()) {
    if (!value.is_null()) given[name] = value;
  }
  const char* name = given.size() == 1 ? section.option_for(given.front()) : nullptr;
  return name != nullptr && given.contains(name) ? given.front() : fields;
}

Json value_of(const Option& option) {
  return std::visit(
      Overloaded{[](auto* plain) { return Json(*plain); },
                 []<class T>(std::optional<T>* maybe) { return *maybe ? Json(**maybe) : Json(); },
                 [](std::string* text) { return text->empty() ? Json() : Json(*text); },
                 [](fs::path* path) { return path->empty() ? Json() : Json(path->string()); },
                 [](NumberOrWord* either) {
                   return either->word.empty() ? Json(either->number) : Json(either->word);
                 },
                 [](WordMap* map) {
                   Json fields = Json::object();
                   for (const auto& [name, word] : *map) fields[name] = word;
                   return fields;
                 },
                 [&](const Option::Choice& choice) { return Json(option.words[choice.get()]); },
                 [](Configurable* section) { return shortest_form(*section); },
                 [](const Option::Collection& collection) {
                   Json all = collection.keyed ? Json::object() : Json::array();
                   for (const Option& element : collection.elements()) {
                     (collection.keyed ? all[element.name] : all.emplace_back()) =
                         value_of(element);
                   }
                   return all;
                 },
                 [](const Option::TypedSection& section) {
                   if (section.type->empty()) return Json();
                   Json fields{{"type", *section.type}};
                   fields.update(write_options(*section.current()));
                   return fields;
                 }},
      option.target);
}

std::string describe_bounds(const Bounds& bounds) {
  if (bounds.min == any_number.min) return "";
  std::string lower = fmt::format(" {} {}", bounds.excludes_min ? "above" : "from", bounds.min);
  if (bounds.max == Bounds{}.max) return lower;
  return fmt::format("{} {} {}", lower, bounds.excludes_max ? "to below" : "to", bounds.max);
}

// Writes the reference. What several types share is described once, where it first occurs.
class Reference {
 public:
  // The section's own table, then those of the sections within it.
  std::string section(Configurable& settings, const std::string& prefix, int depth) {
    const std::vector<Option> options = Options::of(settings);
    std::string rows;
    std::string within;
    Words repeated;
    for (const Option& option : options) {
      const std::string line = row(option);
      if (!seen_.insert(prefix + line).second) {
        repeated.push_back(option.name);
        continue;
      }
      rows += line;
      within += nested(option, prefix + option.name, depth);
    }
    if (!rows.empty()) rows = "\n| key | default | takes | meaning |\n|---|---|---|---|\n" + rows;
    if (!repeated.empty()) rows += fmt::format("\nAs above: `{}`.\n", fmt::join(repeated, "`, `"));
    return rows + within;
  }

 private:
  static std::string row(const Option& option) {
    const Json value = value_of(option);
    std::string initial = value.is_object() ? "" : fmt::format("`{}`", value.dump());
    if (initial.size() > 40) initial = "preset";
    if (option.required) initial = "required";
    return fmt::format("| `{}` | {} | {} | {} |\n", option.name, initial, describe_values(option),
                       option.help);
  }

  std::string nested(const Option& option, const std::string& key, int depth) {
    const std::string level(depth, '#');
    const std::string title = fmt::format("\n{} `{}`\n", level, key);
    if (const auto* plain = std::get_if<Configurable*>(&option.target)) {
      return title + section(**plain, key + ".", depth + 1);
    }
    if (const auto* collection = std::get_if<Option::Collection>(&option.target)) {
      const Option element = collection->append("");
      return nested(element, key + "." + (collection->keyed ? element.name : "N"), depth);
    }
    const auto* typed = std::get_if<Option::TypedSection>(&option.target);
    if (typed == nullptr) return "";
    std::string page = title;
    for (size_t index = 0; index < typed->types.size(); ++index) {
      const TypeName& type = typed->types[index];
      typed->select(index);
      page += fmt::format("\n{}# `{}`\n\n{}", level, type.name, type.summary);
      if (!type.aliases.empty()) {
        page += fmt::format(" Also spelled `{}`.", fmt::join(type.aliases, "`, `"));
      }
      page += "\n" + section(*typed->current(), key + ".", std::min(depth + 2, 5));
    }
    return page;
  }

  std::set<std::string> seen_;
};

}  // namespace

// Declaring options changes nothing, and they are only read here.
Json write_options(const Configurable& settings) {
  Json fields = Json::object();
  for (const Option& option : Options::of(const_cast<Configurable&>(settings)))
    fields[option.name] = value_of(option);
  return fields;
}

std::string describe_values(const Option& option) {
  const std::string bounds = describe_bounds(option.bounds);
  const std::string words = fmt::format("\"{}\"", fmt::join(option.words, "\", \""));
  return std::visit(
      Overloaded{[](bool*) -> std::string { return "true or false"; },
                 [&](int64_t*) { return "a whole number" + bounds; },
                 [&](double*) { return "a number" + bounds; },
                 [](std::string*) -> std::string { return "text"; },
                 [](fs::path*) -> std::string { return "a path"; },
                 [&](std::optional<int64_t>*) { return "a whole number" + bounds + ", or null"; },
                 [&](std::optional<double>*) { return "a number" + bounds + ", or null"; },
                 [&](std::vector<int64_t>*) { return "a list of whole numbers" + bounds; },
                 [&](std::vector<double>*) { return "a list of numbers" + bounds; },
                 [](std::optional<bool>*) -> std::string { return "true, false or null"; },
                 [](Words*) -> std::string { return "a list of names, or one"; },
                 [](const Option::Collection& collection) -> std::string {
                   return collection.keyed ? "an object" : "a list";
                 },
                 [&](NumberOrWord*) { return "a number" + bounds + ", or one of " + words; },
                 [&](WordMap*) { return "an object whose values are " + words; },
                 [&](const Option::Choice&) { return "one of " + words; },
                 [](Configurable* section) -> std::string {
                   return section->option_for(0) != nullptr ? "a section, or its short form"
                                                            : "a section";
                 },
                 [](const Option::TypedSection&) -> std::string {
                   return "a type's name, or a section with a \"type\"";
                 }},
      option.target);
}

std::string reference_page(Configurable& settings) { return Reference().section(settings, "", 2); }

}  // namespace disttrain
