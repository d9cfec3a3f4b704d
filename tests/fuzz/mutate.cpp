#include "tests/fuzz/mutate.h"

#include <doctest/doctest.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/log.h"

namespace disttrain::testing {
namespace {

template <class List>
const auto& pick(const List& list, Random random) {
  return list[random.below(std::ssize(list))];
}

constexpr std::array<int64_t, 11> extremes{
    0, 1, -1, 2, 255, 65'536, INT32_MAX, UINT32_MAX, int64_t{1} << 40, INT64_MAX, INT64_MIN};

void list_values(Json& value, std::vector<Json*>& all) {
  all.push_back(&value);
  if (!value.is_structured()) return;
  for (Json& child : value) list_values(child, all);
}

}  // namespace

std::string mutate_bytes(std::string bytes, Random random) {
  const std::array<std::string, 14> marks{"\"",
                                          ",",
                                          "\n",
                                          "\r",
                                          "\t",
                                          " ",
                                          "-",
                                          "|",
                                          "[",
                                          "\xff",
                                          "1e999",
                                          "nan",
                                          "99999999999999999999",
                                          std::string(1, '\0')};
  for (int64_t change = random["changes"].below(3); change >= 0 && !bytes.empty(); --change) {
    const Random own = random[change];
    // Half of the changes fall in the first bytes, where headers are.
    const int64_t reach =
        own[0].below(2) == 0 ? std::ssize(bytes) : std::min<int64_t>(std::ssize(bytes), 32);
    const int64_t at = own[1].below(reach);
    const int64_t length = std::min(1 + own[2].below(8), std::ssize(bytes) - at);
    switch (own[3].below(7)) {
      case 0:
        bytes[at] = static_cast<char>(bytes[at] ^ (1 << own[4].below(8)));
        break;
      case 1:
        std::memcpy(&bytes[at], &pick(extremes, own[4]), length);
        break;
      case 2:
        bytes.erase(at, length);
        break;
      case 3:
        bytes.insert(at, bytes.substr(own[4].below(std::ssize(bytes)), 8 * length));
        break;
      case 4:
        bytes.resize(at);
        break;
      default:
        bytes.insert(at, pick(marks, own[4]));
    }
  }
  return bytes;
}

Json mutate_json(Json value, Random random) {
  const Json oddities =
      Json::parse(R"([null, true, 0.5, -1e308, "", "*", "[", "../x", [], {}, [0], [[]]])");
  for (int64_t change = random["changes"].below(2); change >= 0; --change) {
    const Random own = random[change];
    std::vector<Json*> all;
    list_values(value, all);
    Json& target = *pick(all, own[0]);
    const int64_t kind = own[1].below(4);
    if (kind == 0) {
      target = Json(*pick(all, own[2]));
    } else if (kind == 1) {
      target = pick(oddities, own[2]);
    } else if (target.is_structured() && !target.empty()) {
      target.erase(std::next(target.begin(), own[2].below(std::ssize(target))));
    } else {
      target = pick(extremes, own[2]);
    }
  }
  return value;
}

double fuzz(const std::function<void(Random)>& attempt) {
  const char* asked = std::getenv("DISTTRAIN_FUZZ_ROUNDS");
  const int rounds = asked != nullptr ? std::stoi(asked) : 300;
  const log::Threshold quiet(log::Level::error);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    CAPTURE(round);
    try {
      attempt(Random(round));
    } catch (const Error&) {
      ++refused;
    } catch (const std::exception& error) {
      FAIL_CHECK("not a message for users: ", std::string(error.what()));
    }
  }
  return static_cast<double>(refused) / rounds;
}

}  // namespace disttrain::testing
