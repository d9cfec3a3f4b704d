#include <numeric>

#include "core/log.h"
#include "core/pipeline.h"
#include "core/text.h"
#include "data/id_list.h"
#include "data/seen_items.h"
#include "report/progress_bar.h"
#include "serve/columns.h"
#include "serve/csv.h"
#include "serve/inference.h"
#include "serve/predict.h"

namespace disttrain {
namespace {

class Recommender {
 public:
  Recommender(const SavedModel& model, int64_t count)
      : model_(model),
        seen_(*model.serving),
        items_(read_ids(*model.fitted, "item")),
        count_(count) {}

  int64_t users_per_task() const { return divide_up(1 << 18, items_.size()); }

  // The lines of one user, who is -1 if unknown. Each begins with `lead`.
  void append(Predictor& predictor, int64_t user, const std::string& lead,
              std::string& text) const {
    const auto begin_line = [&](int64_t place, int32_t item) {
      fmt::format_to(std::back_inserter(text), "{}{},{},", lead, place + 1,
                     csv_field(items_[item]));
    };
    if (user < 0) {
      for (int64_t place = 0; place < std::min<int64_t>(count_, items_.size()); ++place) {
        begin_line(place, seen_.popular()[place]);
        text += ",popular\n";
      }
      return;
    }
    std::vector<float> probabilities;
    for (int64_t place = 0; const auto& [negated, item] : best_for(predictor, user)) {
      begin_line(place++, item);
      to_probabilities(std::array{-negated}, probabilities);
      append_number(text, probabilities[1]);
      text += ",model\n";
    }
  }

 private:
  // Negated logits, and their items, ascending.
  std::vector<std::pair<float, int32_t>> best_for(Predictor& predictor, int64_t user) const {
    const std::span<const int32_t> seen = seen_.of(user);
    const int64_t at_once = model_.rows_at_once();
    std::vector<std::pair<float, int32_t>> heap;
    Batch batch;
    batch.inputs.resize(2);
    for (int64_t first = 0; first < items_.size(); first += at_once) {
      const int64_t rows = std::min(at_once, items_.size() - first);
      batch.samples.resize(rows);
      batch.inputs[0].ids.assign(rows, user);
      batch.inputs[1].ids.resize(rows);
      std::iota(batch.inputs[1].ids.begin(), batch.inputs[1].ids.end(), first);
      for (auto item = static_cast<int32_t>(first); const float logit : predictor.run(batch)) {
        const std::pair entry(-logit, item++);
        const bool is_full = std::ssize(heap) == count_;
        if ((is_full && !(entry < heap[0])) || std::ranges::binary_search(seen, entry.second))
          continue;
        heap.push_back(entry);
        std::ranges::push_heap(heap);
        if (!is_full) continue;
        std::ranges::pop_heap(heap);
        heap.pop_back();
      }
    }
    std::ranges::sort_heap(heap);
    return heap;
  }

  const SavedModel& model_;
  SeenItems seen_;
  StringIndex items_;
  int64_t count_;
};

}  // namespace

int64_t recommend(const SavedModel& model, const fs::path& input, const Words& kept, int64_t count,
                  const File& out) {
  if (model.graph.signature.task != Task::ranking)
    throw InputError("--top-k is for recommenders, and this run has no users and items");
  const NewData data(model, input, RawRequest::Purpose::recommend, kept);
  const CopiedColumns copied(data->column_names, {"rank", "item", "score", "source"});
  std::vector<int64_t> users;
  Words leads;
  StringIndex listed;
  for (int64_t index = 0; index < data->chunks(); ++index) {
    RawChunk chunk = data->read(index);
    copied.escape(chunk);
    for (int64_t row = 0; row < chunk.rows; ++row) {
      if (listed.add(chunk.columns[0][row]) < std::ssize(users)) continue;
      users.push_back(chunk.picks[row]);
      copied.append(chunk, row, leads.emplace_back());
    }
  }

  const Recommender recommender(model, count);
  const int64_t tasks = divide_up(std::ssize(users), recommender.users_per_task());
  const auto list = [&](int64_t task) {
    const Range own = Range{0, std::ssize(users)}.part(task, tasks);
    Predictor predictor(model);
    std::string text;
    for (int64_t place = own.begin; place < own.end; ++place)
      recommender.append(predictor, users[place], leads[place], text);
    return std::pair(text, own.end);
  };
  out.write(copied.header());
  ProgressCount progress(tasks, "user");
  map_in_order(tasks, list, [&](const auto& made) {
    out.write(made.first);
    progress.advance(made.second);
  });
  if (const int64_t unknown = std::ranges::count(users, -1); unknown > 0)
    log::info("Popular items go to {}", counted(unknown, "unknown user"));
  return std::ssize(users);
}

}  // namespace disttrain
