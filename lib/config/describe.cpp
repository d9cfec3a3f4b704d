#include "config/describe.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "core/overloaded.h"

namespace disttrain {
namespace {

Json value_of(const Option& option) {
  return std::visit(
      Overloaded{[](auto* plain) { return Json(*plain); },
                 []<class T>(std::optional<T>* maybe) { return *maybe ? Json(**maybe) : Json(); },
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
                 [](Configurable* section) { return write_options(*section); },
                 [](const Option::TypedSection& section) {
                   if (section.type->empty()) return Json();
                   Json fields{{"type", *section.type}};
                   fields.update(write_options(*section.current()));
                   return fields;
                 }},
      option.target);
}

std::string describe_bounds(const Bounds& bounds) {
  std::string lower = fmt::format("{} {}", bounds.excludes_min ? "above" : "from", bounds.min);
  if (bounds.max == Bounds{}.max) return lower;
  return fmt::format("{} {} {}", lower, bounds.excludes_max ? "to below" : "to", bounds.max);
}

std::string options_table(const std::vector<Option>& options) {
  if (options.empty()) return "";
  std::string table = "\n| key | default | takes | meaning |\n|---|---|---|---|\n";
  for (const Option& option : options) {
    const Json value = value_of(option);
    std::string initial = value.is_object() ? "" : fmt::format("`{}`", value.dump());
    if (option.required) initial = "required";
    table += fmt::format("| `{}` | {} | {} | {} |\n", option.name, initial, describe_values(option),
                         option.help);
  }
  return table;
}

// The section's own table, then those of the sections within it.
std::string section_reference(Configurable& settings, const std::string& prefix, int depth) {
  const std::vector<Option> options = Options::of(settings);
  const std::string level(depth, '#');
  std::string page = options_table(options);
  for (const Option& option : options) {
    const std::string key = prefix + option.name;
    if (const auto* section = std::get_if<Configurable*>(&option.target)) {
      page += fmt::format("\n{} `{}`\n{}", level, key,
                          section_reference(**section, key + ".", depth + 1));
    } else if (const auto* typed = std::get_if<Option::TypedSection>(&option.target)) {
      page += fmt::format("\n{} `{}`\n", level, key);
      std::string earlier;
      for (size_t index = 0; index < typed->types.size(); ++index) {
        const TypeName& type = typed->types[index];
        typed->select(index);
        page += fmt::format("\n{}# `{}`\n\n{}", level, type.name, type.summary);
        if (!type.aliases.empty()) {
          page += fmt::format(" Also spelled `{}`.", fmt::join(type.aliases, "`, `"));
        }
        const std::string own = section_reference(*typed->current(), key + ".", depth + 2);
        page += !own.empty() && own == earlier ? " Its keys are as above.\n" : "\n" + own;
        earlier = own;
      }
    }
  }
  return page;
}

}  // namespace

Json write_options(Configurable& settings) {
  Json fields = Json::object();
  for (const Option& option : Options::of(settings)) fields[option.name] = value_of(option);
  return fields;
}

std::string describe_values(const Option& option) {
  const std::string bounds = describe_bounds(option.bounds);
  const std::string words = fmt::format("\"{}\"", fmt::join(option.words, "\", \""));
  return std::visit(
      Overloaded{[](bool*) -> std::string { return "true or false"; },
                 [&](int64_t*) { return "a whole number " + bounds; },
                 [&](double*) { return "a number " + bounds; },
                 [](std::string*) -> std::string { return "text"; },
                 [](fs::path*) -> std::string { return "a path"; },
                 [&](std::optional<int64_t>*) { return "a whole number " + bounds + ", or null"; },
                 [&](std::optional<double>*) { return "a number " + bounds + ", or null"; },
                 [&](std::vector<int64_t>*) { return "a list of whole numbers " + bounds; },
                 [&](NumberOrWord*) { return "a number " + bounds + ", or one of " + words; },
                 [&](WordMap*) { return "an object whose values are " + words; },
                 [&](const Option::Choice&) { return "one of " + words; },
                 [](Configurable*) -> std::string { return "a section"; },
                 [](const Option::TypedSection&) -> std::string {
                   return "a type's name, or a section with a \"type\"";
                 }},
      option.target);
}

std::string reference_page(Configurable& settings) { return section_reference(settings, "", 2); }

}  // namespace disttrain
