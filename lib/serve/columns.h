#pragma once

#include "data/raw_input.h"

namespace disttrain {

// The columns that an output copies from its input. One that was named twice appears once.
class CopiedColumns {
 public:
  // `own` are the columns that follow these.
  CopiedColumns(const Words& names, const Words& own);

  const std::string& header() const { return header_; }

  // Turns a chunk's texts into fields, for `append`.
  void escape(RawChunk& chunk) const;
  // Each with a comma after it.
  void append(const RawChunk& chunk, int64_t row, std::string& line) const;

 private:
  std::vector<size_t> places_;
  std::string header_;
};

}  // namespace disttrain
