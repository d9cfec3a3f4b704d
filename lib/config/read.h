#pragma once

#include <string>

#include "config/document.h"
#include "config/options.h"

namespace disttrain {

// Fills `settings` from the document. An unknown key, a wrong type or a value out of range is an
// InputError.
void read_options(const Document& document, Configurable& settings);

// Reads one top-level option early, because the defaults of others depend on it.
void read_option(const Document& document, Configurable& settings, const std::string& name);

// Reads the type of a top-level section alone, so that its defaults can be changed.
void select_option(const Document& document, Configurable& settings, const std::string& name);

}  // namespace disttrain
