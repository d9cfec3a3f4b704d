// Users, or pairs of a user and an item, for a trained recommender.
#include "core/random.h"
#include "data/id_list.h"
#include "data/seen_items.h"
#include "datasets/events.h"
#include "datasets/usual_names.h"
#include "features/raw_table.h"

namespace disttrain {
namespace {

using Purpose = RawRequest::Purpose;

class RawEvents : public RawTable {
 public:
  RawEvents(Table rows, Named<std::string> columns, const RawRequest& request)
      : RawTable(std::move(rows), request, columns),
        purpose_(request.purpose),
        columns_(std::move(columns)),
        seen_(request.serving) {
    for (const auto& [name, key] : columns_) ids_.push_back(read_ids(request.fitted, name));
    if (purpose_ == Purpose::predict) column_names.emplace_back("unknown");
  }

  RawChunk read(int64_t index) const override {
    const Table::Block& block = table().blocks()[index];
    RawChunk chunk;
    add_texts(block, chunk);
    const std::vector<int32_t> users = rows_of(block, 0);
    if (purpose_ == Purpose::recommend) {
      chunk.picks.assign(users.begin(), users.end());
      return chunk;
    }
    const std::vector<int32_t> items = rows_of(block, 1);
    TextColumn unknown{{"", "user", "item", "both"}, {}};
    std::vector<Event> known;
    for (int64_t row = 0; row < chunk.rows; ++row) {
      const int32_t code =
          unknown.codes.emplace_back((users[row] < 0 ? 1 : 0) + (items[row] < 0 ? 2 : 0));
      chunk.picks.push_back(code == 0 ? chunk.samples++ : -1);
      if (code == 0) known.push_back({users[row], items[row], 0});
    }
    if (purpose_ == Purpose::predict) chunk.columns.push_back(std::move(unknown));
    chunk.fill = [this, known = std::move(known)](Range range, Batch& batch) {
      batch.inputs.assign(2, {});
      batch.labels.clear();
      for (const Event& event : range.of(std::span(known))) add_list(event, batch);
      batch.samples.resize(batch.labels.size());
    };
    return chunk;
  }

 private:
  std::vector<int32_t> rows_of(const Table::Block& block, int place) const {
    const Cells cells = table().read(block, columns_[place].second);
    return cells.map([&](int32_t code) { return ids_[place].find(cells.id(code)); });
  }

  // To be evaluated, an event is followed by distinct items that its user has not seen.
  void add_list(const Event& event, Batch& batch) const {
    std::vector<int64_t>& items = batch.inputs[1].ids;
    const int64_t start = std::ssize(items);
    items.push_back(event.item);
    batch.labels.push_back(1);
    if (purpose_ == Purpose::evaluate) {
      const std::span<const int32_t> seen = seen_.of(event.user);
      const int64_t others = ids_[1].size() - std::ssize(seen) -
                             (std::ranges::binary_search(seen, event.item) ? 0 : 1);
      const Random random = Random(0)["candidates"][event.user][event.item];
      for (int64_t draw = 0; std::ssize(items) - start < std::min(ranking_candidates, 1 + others);
           ++draw) {
        const int64_t item = random[draw].below(ids_[1].size());
        if (!std::ranges::binary_search(seen, item) &&
            std::find(items.begin() + start, items.end(), item) == items.end())
          items.push_back(item);
      }
      batch.labels.resize(items.size(), 0);
      items.resize(start + ranking_candidates);
      batch.labels.resize(items.size(), no_label);
    }
    batch.inputs[0].ids.resize(items.size(), event.user);
  }

  Purpose purpose_;
  Named<std::string> columns_;  // the user's, and perhaps the item's
  std::vector<StringIndex> ids_;
  SeenItems seen_;
};

}  // namespace

std::unique_ptr<RawInput> open_raw_events(const EventOptions& options, Conventions conventions,
                                          const RawRequest& request) {
  Words anchors = usual::user;
  anchors.push_back(options.user);
  Named<std::string> columns{{"user", options.user}};
  if (request.purpose != Purpose::recommend) columns.emplace_back("item", options.item);
  // New pairs seldom have all the columns that the events had, so those count only by their places.
  const Words names = std::exchange(conventions.columns, {});
  Table table = read_id_table(anchors, conventions, request);
  for (size_t place = 0; place < columns.size(); ++place) {
    auto& [role, column] = columns[place];
    const Words& usual = place == 0 ? usual::user : usual::item;
    const bool by_place = !table.has_names() && place < table.columns().size();
    if (!by_place) {
      column = table.find(fmt::format("dataset.{}", role),
                          table.has(role) && !table.has(column_key(column)) ? role : column, usual);
      continue;
    }
    const auto named = std::ranges::find_if(names, [&](const std::string& name) {
      return column.empty() ? std::ranges::count(usual, column_key(name)) > 0 : name == column;
    });
    const bool is_whole = named != names.end() && table.columns().size() == names.size();
    column = table.columns()[is_whole ? named - names.begin() : place];
  }
  return std::make_unique<RawEvents>(std::move(table), std::move(columns), request);
}

}  // namespace disttrain
