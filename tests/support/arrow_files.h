#pragma once

#include "core/file.h"

namespace disttrain::testing {

// `codec` is Arrow's name for one, such as "gzip".
void write_compressed(const fs::path& path, std::string_view content, const std::string& codec);

// Rows as lines of JSON, in a Parquet file with the types that Arrow infers, and small row groups.
void write_parquet(const fs::path& path, const std::string& json_lines);

// With the columns shop_id, a decimal(38, 10); id, a UUID; blob, of bytes; and label. It has two
// rows.
void write_warehouse_parquet(const fs::path& path);

// With the columns tags, a list of dictionary values; point, a list of two fractions, which the
// first three rows lack; and label. It has six rows, in two row groups.
void write_nested_parquet(const fs::path& path);

}  // namespace disttrain::testing
