#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "core/overloaded.h"

namespace disttrain {
namespace {

Json of_type(const char* type) { return {{"type", type}}; }
Json any_of(const std::vector<Json>& choices) { return {{"anyOf", choices}}; }
Json list_of(const Json& element) { return {{"type", "array"}, {"items", element}}; }
Json map_of(const Json& element) { return {{"type", "object"}, {"additionalProperties", element}}; }
Json one_of(const Json& words) { return {{"enum", words}}; }

Json bounded(const char* type, const Bounds& bounds) {
  return {{"type", type},
          {bounds.excludes_min ? "exclusiveMinimum" : "minimum", bounds.min},
          {bounds.excludes_max ? "exclusiveMaximum" : "maximum", bounds.max}};
}

// What several types share is written once, among the definitions.
class SchemaWriter {
 public:
  Json section(Configurable& settings) {
    const Json defaults = write_options(settings);
    Json made{{"type", "object"}, {"additionalProperties", false}, {"properties", Json::object()}};
    for (const Option& option : Options::of(settings)) {
      Json own{{"description", option.help}};
      if (const Json& value = defaults[option.name]; !value.is_null() && !value.is_object())
        own["default"] = value;
      own.update(values(option));
      made["properties"][option.name] = shared(option.name, own);
      if (option.required) made["required"].push_back(option.name);
    }
    return made;
  }

  Json definitions = Json::object();

 private:
  Json shared(std::string name, const Json& schema) {
    while (definitions.contains(name) && definitions[name] != schema) name += '_';
    definitions[name] = schema;
    return {{"$ref", "#/definitions/" + name}};
  }

  Json values(const Option& option) {
    const auto text = [&] {
      Json types = Json::array({"string"});
      if (option.takes_numbers) types.push_back("number");
      if (!option.required) types.push_back("null");
      return Json{{"type", types}, {"minLength", 1}};
    };
    return std::visit(
        Overloaded{
            [](bool*) { return of_type("boolean"); },
            [&](int64_t*) { return bounded("integer", option.bounds); },
            [&](double*) { return bounded("number", option.bounds); },
            [&](std::string*) { return text(); }, [&](fs::path*) { return text(); },
            [&]<class T>(std::optional<T>*) {
              return any_of({values({"", "", static_cast<T*>(nullptr), option.bounds}),
                             one_of(Json::array({nullptr, "auto"}))});
            },
            [&](std::vector<int64_t>*) { return list_of(bounded("integer", option.bounds)); },
            [&](std::vector<double>*) { return list_of(bounded("number", option.bounds)); },
            [](Words*) { return any_of({list_of(of_type("string")), of_type("string")}); },
            [&](NumberOrWord*) {
              return any_of({bounded("number", option.bounds), one_of(option.words)});
            },
            [&](WordMap*) { return map_of(one_of(option.words)); },
            [&](const Option::Choice&) { return one_of(option.words); },
            [&](Configurable* nested) { return with_short_forms(*nested); },
            [&](const Option::TypedSection& typed) { return by_type(typed); },
            [&](const Option::Collection& collection) {
              return (collection.keyed ? map_of : list_of)(values(collection.append("")));
            }},
        option.target);
  }

  Json with_short_forms(Configurable& nested) {
    std::vector<Json> forms{section(nested)};
    for (const Json& bare : {Json(0), Json("text"), Json()}) {
      const char* name = nested.option_for(bare);
      if (name != nullptr)
        forms.push_back(
            {{"type", bare.type_name()}, {"allOf", Json::array({forms[0]["properties"][name]})}});
    }
    return forms.size() == 1 ? forms[0] : any_of(forms);
  }

  // A section without a type has the default one, which may depend on the model.
  Json by_type(const Option::TypedSection& typed) {
    const bool has_default = !typed.type->empty();
    Json names = Json::array();
    Json rules = Json::array();
    Json any_keys = Json::object();
    for (size_t index = 0; index < typed.types.size(); ++index) {
      const TypeName& type = typed.types[index];
      Words spellings = type.aliases;
      spellings.insert(spellings.begin(), type.name);
      for (const std::string& spelling : spellings)
        names.push_back({{"const", spelling}, {"description", type.summary}});
      typed.select(index);
      Json own = section(*typed.current());
      any_keys.update(own["properties"]);
      own["properties"]["type"] = true;
      rules.push_back(
          {{"if", {{"required", Words{"type"}}, {"properties", {{"type", one_of(spellings)}}}}},
           {"then", own}});
    }
    const Json name = shared("type", {{"anyOf", names}});
    Json untyped{{"additionalProperties", false}, {"properties", any_keys}};
    if (!has_default) untyped = false;
    rules.push_back({{"if", {{"required", Words{"type"}}}}, {"else", untyped}});
    return any_of({name, {{"type", "object"}, {"properties", {{"type", name}}}, {"allOf", rules}}});
  }
};

}  // namespace

Json json_schema(Configurable& settings) {
  SchemaWriter writer;
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
              {"title", "A disttrain config"},
              {"allowComments", true}};
  schema.update(writer.section(settings));
  schema["properties"]["$schema"] = of_type("string");
  schema["definitions"] = writer.definitions;
  return schema;
}

}  // namespace disttrain
