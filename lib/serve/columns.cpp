#include "serve/columns.h"

#include "core/string_index.h"
#include "core/text.h"
#include "serve/csv.h"

namespace disttrain {

CopiedColumns::CopiedColumns(const Words& names, const Words& own) {
  StringIndex seen;
  for (size_t place = 0; place < names.size(); ++place) {
    if (seen.add(names[place]) < std::ssize(places_)) continue;
    places_.push_back(place);
    header_ += csv_field(names[place]) + ',';
  }
  for (const std::string& name : own) {
    if (seen.find(name) >= 0)
      throw InputError("--keep: the output has a column {} of its own", excerpt(name));
    header_ += csv_field(name) + ',';
  }
  header_.back() = '\n';
}

void CopiedColumns::escape(RawChunk& chunk) const {
  for (const size_t place : places_) {
    for (std::string& text : chunk.columns[place].distinct) text = csv_field(text);
  }
}

void CopiedColumns::append(const RawChunk& chunk, int64_t row, std::string& line) const {
  for (const size_t place : places_) (line += chunk.columns[place][row]) += ',';
}

}  // namespace disttrain
