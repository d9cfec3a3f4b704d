#pragma once

#include "table/layout.h"

// Each of these streams one source into blocks.
namespace disttrain {

FileHeader read_delimited(const fs::path& path, const Expectation& expectation,
                          const BlockSink& sink);

bool is_parquet(const fs::path& path);
FileHeader read_parquet(const fs::path& path, const BlockSink& sink);

// A row for each file: its `text`.
FileHeader read_documents(const std::vector<fs::path>& files, const BlockSink& sink);

// Throws unless it is UTF-8 with no NUL byte. The message counts lines from `first_line`.
void check_text(std::string_view text, const fs::path& path, int64_t first_line = 1);

}  // namespace disttrain
