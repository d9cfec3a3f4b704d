#include "data/id_list.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <ranges>

#include "core/error.h"
#include "core/text.h"

namespace disttrain {
namespace {

std::string fitted_name(const std::string& name) { return "fitted." + name + "_ids"; }

// Only if the number is written just so: "007" is text.
std::optional<int64_t> whole_number(std::string_view text) {
  int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  const fmt::format_int spelled(value);
  return text == std::string_view(spelled.data(), spelled.size()) ? std::optional(value)
                                                                  : std::nullopt;
}

// Numbers by value, and then texts in the order of a dictionary: "false" before "true".
bool is_class_before(std::string_view a, std::string_view b) {
  const auto key = [](std::string_view text) {
    const std::optional<int64_t> number = whole_number(text);
    return std::tuple(!number, number, text);
  };
  return key(a) < key(b);
}

}  // namespace

void write_ids(ArrayWriter& arrays, const std::string& name, const StringIndex& ids) {
  std::vector<int64_t> numbers;
  while (std::ssize(numbers) < ids.size()) {
    const std::optional<int64_t> number = whole_number(ids[std::ssize(numbers)]);
    if (!number) break;
    numbers.push_back(*number);
  }
  if (std::ssize(numbers) == ids.size()) return arrays.add(fitted_name(name), std::move(numbers));
  std::vector<uint8_t> text;
  for (int32_t row = 0; row < ids.size(); ++row) {
    text.insert(text.end(), ids[row].begin(), ids[row].end());
    text.push_back(0);
  }
  arrays.add(fitted_name(name), std::move(text));
}

int64_t count_ids(const Arrays& data, const std::string& name) {
  const std::string array = data.fitted(name + "_ids");
  return data.holds<int64_t>(array) ? std::ssize(data.get<int64_t>(array))
                                    : std::ranges::count(data.text(array), '\0');
}

std::string fingerprint_of_ids(const Arrays& data, const std::string& name) {
  const std::string array = data.fitted(name + "_ids");
  if (!data.has(array)) return "";
  Checksum checksum;
  checksum.add(data.bytes(array));
  return checksum.hex();
}

StringIndex read_ids(const Arrays& arrays, const std::string& name) {
  const std::string array = arrays.fitted(name + "_ids");
  if (!arrays.has(array)) {
    throw InputError("{} has no {} ids: that run had another kind of data", arrays.path().string(),
                     name);
  }
  StringIndex ids;
  if (arrays.holds<int64_t>(array)) {
    for (const int64_t id : arrays.get<int64_t>(array)) ids.add(fmt::format_int(id).c_str());
    return ids;
  }
  const std::string_view text = arrays.text(array);
  for (const auto id : std::views::split(text.substr(0, text.size() - 1), '\0')) {
    ids.add({id.begin(), id.end()});
  }
  return ids;
}

StringIndex read_class_names(const Arrays& arrays) {
  for (const std::string list : {class_spellings, class_list}) {
    if (arrays.has(arrays.fitted(list + "_ids"))) return read_ids(arrays, list);
  }
  return {};
}

std::vector<std::string> class_names(const Signature& signature, const Arrays& arrays) {
  const Task task = signature.task;
  if (task == Task::regression || task == Task::ranking) return {};
  const StringIndex known = read_class_names(arrays);
  std::vector<std::string> names;
  for (int32_t number = 0; number < std::max<int64_t>(2, signature.outputs); ++number) {
    names.emplace_back(known.size() > 0 ? std::string(known[number]) : std::to_string(number));
  }
  return names;
}

std::string describe_classes(const StringIndex& classes) {
  std::vector<std::string> names;
  for (int32_t number = 0; number < classes.size(); ++number)
    names.push_back(excerpt(classes[number]));
  return fmt::format("{} classes, {}", with_commas(classes.size()), list_some(names, 8));
}

IdRows number_ids(const StringIndex& found, const std::string& name, const Arrays* earlier,
                  std::vector<Remark>& remarks, const std::function<bool(int32_t)>& is_new_wanted) {
  IdRows made{earlier != nullptr ? read_ids(*earlier, name) : StringIndex(),
              std::vector<int32_t>(found.size())};
  const int32_t known = made.ids.size();
  int64_t kept = 0;
  std::vector<int32_t> fresh;
  for (int32_t number = 0; number < found.size(); ++number) {
    made.rows[number] = made.ids.find(found[number]);
    if (made.rows[number] >= 0) {
      ++kept;
    } else if (!is_new_wanted || is_new_wanted(number)) {
      fresh.push_back(number);
    }
  }
  std::ranges::sort(fresh, name == class_list ? is_class_before : is_shorter_or_before,
                    [&](int32_t number) { return found[number]; });
  for (const int32_t number : fresh) made.rows[number] = made.ids.add(found[number]);
  if (earlier != nullptr) {
    remarks.push_back({false, fmt::format("warm      {}: {} known, {} new, {} absent and kept",
                                          name, with_commas(kept), with_commas(std::ssize(fresh)),
                                          with_commas(known - kept))});
  }
  return made;
}

}  // namespace disttrain
