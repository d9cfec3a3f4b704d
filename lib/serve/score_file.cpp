#include "serve/score_file.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/log.h"
#include "core/pipeline.h"
#include "core/text.h"
#include "report/progress_bar.h"
#include "serve/diagnosis.h"
#include "serve/inference.h"
#include "train/metrics.h"

namespace disttrain {
namespace {

constexpr size_t most_groups = 10'000;

// Some rows of the input.
class Slice {
 public:
  explicit Slice(const Signature& signature) : diagnosis(signature), metrics_(signature) {}

  void add(std::span<const float> outputs, std::span<const float> labels) {
    waiting_.outputs.insert(waiting_.outputs.end(), outputs.begin(), outputs.end());
    waiting_.labels.insert(waiting_.labels.end(), labels.begin(), labels.end());
    if (++rows % 256 == 0) flush();
  }

  Json scores() {
    flush();
    Group alone;
    Json found{{"rows", rows}};
    found.update(to_json(metrics_.finish(alone)));
    found.update(diagnosis.scores());
    return found;
  }

  Diagnosis diagnosis;
  int64_t rows = 0;

 private:
  void flush() {
    metrics_.add(waiting_.outputs, waiting_.labels);
    diagnosis.add(waiting_.outputs, waiting_.labels);
    waiting_.outputs.clear();
    waiting_.labels.clear();
  }

  Inferred waiting_;
  Metrics metrics_;
};

}  // namespace

Json score_file(const SavedModel& model, const fs::path& input, const std::string& by) {
  const Signature& signature = model.graph.signature;
  const NewData data(model, input, RawRequest::Purpose::evaluate, by.empty() ? Words() : Words{by});
  const int64_t length = signature.task == Task::ranking ? ranking_candidates : 1;
  const int64_t width = length * signature.outputs;
  Slice all(signature);
  std::map<std::string, Slice> groups;
  int64_t rows = 0;
  ProgressCount progress(data->chunks(), "row");
  const auto run = [&](int64_t index) {
    RawChunk chunk = data->read(index);
    Inferred inferred = infer(model, chunk, length);
    return std::pair(std::move(chunk), std::move(inferred));
  };
  map_in_order(data->chunks(), run, [&](const auto& result) {
    const auto& [chunk, inferred] = result;
    for (int64_t row = 0; row < chunk.rows; ++row) {
      const int64_t sample = chunk.sample_of(row);
      if (sample < 0 || std::isnan(inferred.labels[sample * length])) continue;
      const auto outputs = std::span(inferred.outputs).subspan(sample * width, width);
      const auto labels = std::span(inferred.labels).subspan(sample * length, length);
      all.add(outputs, labels);
      if (by.empty()) continue;
      groups.try_emplace(chunk.columns.back()[row], signature).first->second.add(outputs, labels);
      if (groups.size() > most_groups)
        throw InputError("--by: {} has more values than the limit of 10,000", excerpt(by));
    }
    progress.advance(rows += chunk.rows);
  });
  const char* lack = length > 1 ? "a user and an item that the model knows" : "a label";
  if (all.rows == 0) throw InputError("{} has no row with {}", input.string(), lack);
  if (all.rows < rows)
    log::warning("left out {} without {}", counted(rows - all.rows, "row"), lack);

  Json result = all.scores();
  result.update(all.diagnosis.tables(model.class_names()));
  if (by.empty()) return result;
  std::vector<Json> scored;
  for (auto& [value, slice] : groups)
    scored.emplace_back(Json{{"value", value}}).update(slice.scores());
  std::ranges::stable_sort(scored, std::greater(),
                           [](const Json& group) { return group["rows"].get<int64_t>(); });
  result["groups"] = scored;
  return result;
}

}  // namespace disttrain
