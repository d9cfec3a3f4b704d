#pragma once

#include "core/string_index.h"
#include "data/arrays.h"
#include "graph/signature.h"

// What the rows of a table, the features of a vector or the classes of a model stand for, in the
// data's own words. The list `NAME_ids` holds whole numbers if all are, or else texts that each end
// in a NUL byte.
namespace disttrain {

inline constexpr const char* class_list = "class";

void write_ids(ArrayWriter& arrays, const std::string& name, const StringIndex& ids);
int64_t count_ids(const Arrays& data, const std::string& name);
// A checksum of the list; empty if the data has none.
std::string fingerprint_of_ids(const Arrays& data, const std::string& name);

// From parsed data, or from a run's preprocessing file.
StringIndex read_ids(const Arrays& arrays, const std::string& name);

// The classes as the training data spells them: "True", where the id is "true".
inline constexpr const char* class_spellings = "class_spelling";
StringIndex read_class_names(const Arrays& arrays);

// Those of the model's outputs, or else their numbers; none for regression or ranking.
std::vector<std::string> class_names(const Signature& signature, const Arrays& arrays);

// "3 classes, ..."
std::string describe_classes(const StringIndex& classes);

// The ids of today's data, each with its number in the model.
struct IdRows {
  StringIndex ids;            // by row
  std::vector<int32_t> rows;  // of each id in `found`
};

// Sorts the ids, so that the order of a file changes nothing. An earlier run's ids all keep their
// rows, and new ones follow. Ids for which `is_new_wanted` is false get the row -1.
IdRows number_ids(const StringIndex& found, const std::string& name, const Arrays* earlier,
                  std::vector<Remark>& remarks,
                  const std::function<bool(int32_t)>& is_new_wanted = {});

}  // namespace disttrain
