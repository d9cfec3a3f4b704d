#include "gpu/pass.h"

#include <numeric>

namespace disttrain::gpu {
namespace {

// What lies in the dataset itself stays on the device.
template <class T>
std::span<const T> post(std::span<const T> values, bool is_lasting, Inbox& inbox) {
  return is_lasting ? inbox.keep(values) : inbox.add(values);
}

Pass::Input post_input(const Column& column, bool is_whole_graph, Inbox& inbox) {
  const Pictures& pictures = column.pictures;
  if (pictures.means.empty())
    return {post(column.values, is_whole_graph && column.values.data() != column.storage.data(),
                 inbox)};
  return {
      .pictures = {
          inbox.add<Pictures::Pick>(pictures.picks),
          post(pictures.pixels, pictures.pixels.data() != pictures.storage.data(), inbox).data(),
          inbox.keep(pictures.means).data(), inbox.keep(pictures.scales).data()}};
}

Hop post_hop(Hop hop, bool is_whole, Inbox& inbox) {
  for (Adjacency* edges : {&hop.incoming, &hop.outgoing})
    *edges = {post(edges->offsets, is_whole, inbox), post(edges->neighbours, is_whole, inbox)};
  for (EdgeWeights* weights : {&hop.symmetric, &hop.mean}) {
    for (std::span<const float>* values : {&weights->target, &weights->source, &weights->self})
      *values = post(*values, is_whole, inbox);
  }
  inbox.note(hop.targets.begin);
  inbox.note(hop.targets.end);
  return hop;
}

// A counting sort of the samples by the rows that they look up.
void post_users(std::span<const int64_t> slots, std::span<const int64_t> offsets, Field& field,
                Inbox& inbox) {
  std::vector<int32_t> next(field.row_count + 1);
  for (const int64_t slot : slots) ++next[slot + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  field.first_user = inbox.add_varying<int32_t>(next);
  std::vector<int32_t> users(slots.size());
  for (int32_t id = 0, sample = 0; id < std::ssize(slots); ++id) {
    while (!offsets.empty() && id >= offsets[sample + 1]) ++sample;
    users[next[slots[id]]++] = offsets.empty() ? id : sample;
  }
  field.users = inbox.add_varying<int32_t>(users);
}

Field post_table(const Graph& graph, const Parameter& table, const Batch& batch,
                 const TableUse& use, std::span<const int64_t> slots, Inbox& inbox) {
  const Input& input = graph.signature.inputs[table.input];
  std::span<const int64_t> offsets;
  if (input.is_bag) offsets = batch.inputs[table.input].offsets;
  Field field{.rows = use.rows,
              .gradients = use.gradients,
              .row_count = use.count,
              .stride = table.row_width(),
              .slots = inbox.add_varying(slots),
              .offsets = input.is_bag ? inbox.add_varying(offsets) : nullptr,
              .pooling = input.pooling,
              .first_user = nullptr,
              .users = nullptr};
  if (use.gradients != nullptr) post_users(slots, offsets, field, inbox);
  return field;
}

}  // namespace

Pass post_pass(const Graph& graph, const Batch& batch, std::span<const TableUse> tables, int index,
               Inbox& inbox) {
  Pass pass{inbox.add<int64_t>(batch.samples), inbox.add<float>(batch.labels),
            inbox.add<float>(batch.weights)};
  const bool is_whole = graph.signature.is_whole_graph();
  for (const Column& column : batch.inputs)
    pass.inputs.push_back(post_input(column, is_whole, inbox));
  for (const Hop& hop : batch.hops) pass.hops.push_back(post_hop(hop, is_whole, inbox));

  std::vector<Field> by_table(tables.size());
  for (size_t table = 0; table < tables.size(); ++table) {
    const Parameter& parameter = graph.parameters[table];
    if (!parameter.is_table()) continue;
    by_table[table] =
        post_table(graph, parameter, batch, tables[table], tables[table].slots[index], inbox);
  }
  for (const Node& node : graph.nodes) {
    std::span<const Field>& posted = pass.fields.emplace_back();
    const auto* embedding = std::get_if<op::Embedding>(&node.operation);
    if (embedding == nullptr) continue;
    std::vector<Field> fields;
    for (const int table : embedding->tables) {
      Field& field = fields.emplace_back(by_table[table]);
      if (field.row_count == 0) continue;
      field.rows += embedding->columns.begin;
      if (field.gradients != nullptr) field.gradients += embedding->columns.begin;
    }
    posted = inbox.add<Field>(fields);
  }
  return pass;
}

}  // namespace disttrain::gpu
