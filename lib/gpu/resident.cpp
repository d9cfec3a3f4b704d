#include "gpu/resident.h"

#include <algorithm>

namespace disttrain::gpu {
namespace {

std::vector<int> trained_dense(Engine& engine) {
  std::vector<int> found;
  std::ranges::copy_if(engine.replica().order(), std::back_inserter(found),
                       [&](int index) { return engine.graph().parameters[index].is_trained(); });
  return found;
}

bool shards_a_table(const Graph& graph, const Plan& plan) {
  return std::ranges::any_of(plan.sharded_pieces(0), [&](Piece piece) {
    return piece.parts > 1 && graph.parameters[piece.parameter].is_table();
  });
}

}  // namespace

Resident::Resident(Engine& engine, Network& network, Runner& runner)
    : engine_(engine),
      network_(network),
      runner_(runner),
      device_(network.device),
      sums_rows_(shards_a_table(engine.graph(), engine.plan())),
      kept_buffers_(device_, network.is_scaled() ? network.buffers().size() : 0),
      buckets_(trained_dense(engine), network.views(), engine.plan().traffic,
               std::bind_front(&Link::start_sum, &network.link())),
      numbers_(engine.graph()) {
  std::vector<SliceChunk> chunks;
  for (const Piece piece : engine.plan().worker_pieces(engine.workers().rank())) {
    Holding& holding = *engine.holding(piece.parameter);
    holding.parameter().is_table() ? hold_table(holding) : hold_dense(holding, chunks);
  }
  network.send_weights();
  // Each holder has made its own slices alone.
  if (!shards_.empty()) network.link().spread(shards_);
  if (network.is_scaled()) copy(device_, kept_buffers_.span(), network.buffers());
  chunks_ = upload<SliceChunk>(device_, chunks);
}

float* Resident::mirror(float* host, int64_t size) {
  const Mirror& made =
      mirrors_.emplace_back(std::span(host, size), DeviceArray<float>(device_, size));
  copy(device_, made.device.span(), made.host);
  return made.device.data();
}

void Resident::hold_dense(Holding& holding, std::vector<SliceChunk>& chunks) {
  const Piece piece = holding.piece();
  const ParameterView view = network_.views()[piece.parameter];
  for (int part = 0; piece.parts > 1 && part < piece.parts; ++part) {
    const Rows rows = Piece{piece.parameter, part, piece.parts}.rows(holding.parameter());
    shards_.push_back({std::as_writable_bytes(view.weights.subspan(rows.first, rows.count)), part});
  }
  if (!holding.parameter().is_trained()) return;
  const Rows rows = holding.rows();
  for (int64_t begin = 0; begin < rows.count; begin += SliceChunk::size)
    chunks.push_back({std::ssize(slices_), begin});
  float* state = mirror(holding.memory(1).data, rows.count * state_count(engine_.rule()));
  slices_.push_back(
      {piece.parameter,
       {view.weights.data() + rows.first, view.gradients.data() + rows.first, state, rows.count}});
}

void Resident::hold_table(Holding& holding) {
  const Piece piece = holding.piece();
  const RowView<float> memory = holding.memory(0);
  const int64_t width = holding.parameter().row_width();
  widest_row_ = std::max(widest_row_, width);
  tables_.push_back(
      {piece.parameter,
       {.table = mirror(memory.data, holding.rows().count * memory.stride),
        .width = width,
        .stride = memory.stride,
        .part = piece.part,
        .parts = piece.parts,
        .supplies = !sums_rows_ || piece.parts > 1 || engine_.workers().rank() == 0}});
}

void Resident::add(std::span<const Batch> passes, const StepTerms& terms, const Update& update) {
  uses_ = numbers_.number(passes, engine_.workers());
  runner_.run(passes, terms, [&](Inbox& inbox) { return post(passes, terms, update, inbox); });
  ++queued_;
  is_ahead_ = true;
}

std::vector<StepOutcome> Resident::collect() { return network_.collect(std::exchange(queued_, 0)); }

// Returns the device's part of the step.
Work Resident::post(std::span<const Batch> passes, const StepTerms& terms, const Update& update,
                    Inbox& inbox) {
  Step step = network_.make_room(uses_, inbox);
  network_.post(step, passes, uses_, terms, queued_, inbox);
  std::vector<DenseSlice> slices;
  for (const auto& [index, slice] : slices_)
    slices.emplace_back(slice).update = engine_.holding(index)->tuned(update);
  std::vector<TablePart> tables;
  for (const auto& [index, held] : tables_) {
    TablePart& table = tables.emplace_back(held);
    table.ids = inbox.add_varying(numbers_.ids(index));
    table.count = uses_[index].count;
    table.rows = const_cast<float*>(uses_[index].rows);
    table.gradients = uses_[index].gradients;
    table.update = engine_.holding(index)->tuned(update);
  }
  return [this, step = std::move(step), slices = inbox.add<DenseSlice>(slices).data(),
          tables = inbox.add<TablePart>(tables)] { run(step, slices, tables); };
}

void Resident::run(const Step& step, const DenseSlice* slices, std::span<const TablePart> tables) {
  Link& link = network_.link();
  const Ledger* ledger = network_.ledger();
  const int64_t most_floats = step.most.rows * widest_row_;
  if (sums_rows_) zero(device_, step.rows);
  gather_rows(device_, tables, most_floats);
  if (sums_rows_) link.start_sum(step.rows)();

  network_.compute_gradients(step, std::bind_front(&Buckets::on_gradient, &buckets_));
  buckets_.finish();
  if (!step.row_gradients.empty()) link.start_sum(step.row_gradients)();

  judge_gradients(device_, network_.trained_gradients(), step.row_gradients, step.orders);
  update_slices(device_, slices, chunks_.span(), ledger);
  update_rows(device_, tables, most_floats, ledger);
  if (network_.is_scaled())
    keep_or_restore(device_, network_.buffers(), kept_buffers_.data(), ledger);
  if (!shards_.empty()) link.spread(shards_);
}

void Resident::copy_dense_weights_back() {
  if (!is_ahead_) return;
  network_.fetch_weights();
  device_.wait();
}

void Resident::copy_all_back() {
  if (!std::exchange(is_ahead_, false)) return;
  network_.fetch_weights();
  for (const Mirror& each : mirrors_) copy(device_, each.host, each.device.span());
  device_.wait();
}

}  // namespace disttrain::gpu
