#pragma once

#include <functional>
#include <string>

#include "core/json.h"
#include "core/random.h"

namespace disttrain::testing {

// A few changes of the kinds that break parsers: extreme numbers, cuts, repeats and stray marks.
std::string mutate_bytes(std::string bytes, Random random);
Json mutate_json(Json value, Random random);

// Calls `attempt` for each of DISTTRAIN_FUZZ_ROUNDS seeds, by default 300. It may return or throw
// an Error, which is written for users; any other exception fails the test. Returns the share of
// attempts that threw.
double fuzz(const std::function<void(Random)>& attempt);

}  // namespace disttrain::testing
