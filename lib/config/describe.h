#pragma once

#include <string>

#include "config/options.h"
#include "core/json.h"

// From declared options to what people and other programs read.
namespace disttrain {

// Every option with its present value: a config that reads back to the same settings.
Json write_options(const Configurable& settings);

// What an option accepts: "a whole number from 1 to 64".
std::string describe_values(const Option& option);

// Markdown tables of every option, section and type. Leaves other types selected in `settings`.
std::string reference_page(Configurable& settings);

// JSON Schema, draft 7. Leaves other types selected too.
Json json_schema(Configurable& settings);

}  // namespace disttrain
