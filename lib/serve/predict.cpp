#include "serve/predict.h"

#include "core/log.h"
#include "core/pipeline.h"
#include "core/text.h"
#include "report/progress_bar.h"
#include "serve/columns.h"
#include "serve/csv.h"
#include "serve/inference.h"

namespace disttrain {
namespace {

// The fields that one sample's outputs become.
class Answers {
 public:
  explicit Answers(const SavedModel& model)
      : task_(model.graph.signature.task), scaling_(model.label_mean_and_deviation()) {
    for (const std::string& name : model.class_names()) {
      names.push_back("probability_" + name);
      classes_.push_back(csv_field(name));
    }
  }

  void append(std::span<const float> outputs, std::vector<float>& probabilities,
              std::string& line) const {
    if (task_ == Task::regression)
      return append_number(line, outputs[0] * scaling_.second + scaling_.first);
    to_probabilities(outputs, probabilities);
    if (task_ == Task::ranking) return append_number(line, probabilities[1]);
    line += classes_[std::ranges::max_element(probabilities) - probabilities.begin()];
    for (const float each : probabilities) append_number(line += ',', each);
  }

  Words names{"prediction"};

 private:
  Task task_;
  std::pair<float, float> scaling_;
  Words classes_;
};

struct Lines {
  std::string text;
  int64_t rows = 0;
  int64_t unscored = 0;
};

}  // namespace

int64_t predict(const SavedModel& model, const fs::path& input, const Words& kept,
                const File& out) {
  const NewData data(model, input, RawRequest::Purpose::predict, kept);
  const Answers answers(model);
  const CopiedColumns copied(data->column_names, answers.names);
  const int64_t width = model.graph.signature.outputs;
  const auto answer = [&](int64_t index) {
    RawChunk chunk = data->read(index);
    copied.escape(chunk);
    const std::vector<float> outputs = infer(model, chunk).outputs;
    std::vector<float> probabilities;
    Lines lines{"", chunk.rows};
    for (int64_t row = 0; row < chunk.rows; ++row) {
      copied.append(chunk, row, lines.text);
      const int64_t sample = chunk.sample_of(row);
      sample < 0 ? void(++lines.unscored)
                 : answers.append(std::span(outputs).subspan(sample * width, width), probabilities,
                                  lines.text);
      lines.text += '\n';
    }
    return lines;
  };

  out.write(copied.header());
  Lines total;
  ProgressCount progress(data->chunks(), "row");
  map_in_order(data->chunks(), answer, [&](const Lines& lines) {
    out.write(lines.text);
    total.unscored += lines.unscored;
    progress.advance(total.rows += lines.rows);
  });
  if (total.unscored > 0) {
    log::warning("no prediction for {} with a user or item that the model does not know",
                 counted(total.unscored, "row"));
  }
  return total.rows;
}

}  // namespace disttrain
