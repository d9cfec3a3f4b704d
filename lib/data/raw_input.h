#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/options.h"
#include "data/arrays.h"
#include "data/batch.h"
#include "graph/signature.h"

// New data for a trained model, in the forms that training takes. Nothing is fitted to it.
namespace disttrain {

struct RawRequest {
  enum class Purpose { predict, evaluate, recommend };

  fs::path path;
  Purpose purpose;
  Words columns;  // to pass through as text
  const Signature& signature;
  const Arrays& fitted;   // the run's preprocessing
  const Arrays& serving;  // what the dataset's `remember` wrote
  ArrayWriter& scratch;   // lasts as long as the input, and takes what there is to tell the user

  bool needs_labels() const { return purpose == Purpose::evaluate; }
};

// A text for each row.
struct TextColumn {
  Words distinct;
  std::vector<int32_t> codes;

  const std::string& operator[](int64_t row) const { return distinct[codes[row]]; }
  void add(std::string text) {
    codes.push_back(static_cast<int32_t>(distinct.size()));
    distinct.push_back(std::move(text));
  }
};

// Consecutive rows of the input.
struct RawChunk {
  int64_t rows = 0;
  std::vector<TextColumn> columns;

  // Sets a batch to these of the model's samples, of which there are `samples`. Each has a label,
  // or for ranking is a labelled list, if labels were asked for.
  int64_t samples = 0;
  std::function<void(Range, Batch&)> fill;

  // Each row's sample, or -1 if the model cannot score it. Empty if the rows are the samples.
  std::vector<int64_t> picks;

  int64_t sample_of(int64_t row) const { return picks.empty() ? row : picks[row]; }
};

class RawInput {
 public:
  virtual ~RawInput() = default;

  virtual int64_t chunks() const = 0;
  // Safe to call from many threads.
  virtual RawChunk read(int64_t chunk) const = 0;

  // Of the chunks' columns: those that identify a row, if any do, and then the request's.
  Words column_names;
};

}  // namespace disttrain
