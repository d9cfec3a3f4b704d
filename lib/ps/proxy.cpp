#include "ps/proxy.h"

#include "core/row_copy.h"

namespace disttrain {

Proxy::Proxy(std::span<const Parameter> parameters, std::span<const Piece> pieces) {
  for (const Piece piece : pieces) {
    const Parameter& parameter = parameters[piece.parameter];
    const int64_t rows = piece.rows(parameter).count;
    const int64_t width = parameter.row_width();
    pieces_.push_back({parameter.is_table(), rows, width, RowSum(rows, width)});
  }
}

void Proxy::merge_requests(std::span<MessageReader> workers, Message& request) {
  for (Merged& piece : pieces_) {
    if (!piece.is_table) continue;
    merge_rows(workers, piece.row_count, piece.index, piece.slots);
    request.add(piece.index.distinct());
  }
}

void Proxy::merge_gradients(std::span<MessageReader> workers, Message& gradients) {
  for (Merged& piece : pieces_) {
    if (piece.is_table) {
      piece.sum.reduce(workers);
      gradients.add(piece.sum.rows()).add(piece.sum.values());
    } else {
      piece.values.resize(piece.row_count);
      sum_dense(workers, std::nullopt, piece.values);
      gradients.add(piece.values);
    }
  }
}

void Proxy::write_reply(int worker, MessageReader server_reply, Message& reply) {
  for (Merged& piece : pieces_) {
    if (!piece.is_table) {
      reply.add(server_reply.array<float>(piece.row_count));
      continue;
    }
    const auto rows = server_reply.array<float>(std::ssize(piece.index.distinct()) * piece.width);
    const std::vector<int64_t>& slots = piece.slots[worker];
    piece.values.resize(slots.size() * piece.width);
    copy_rows({rows.data(), piece.width, slots.data()}, {piece.values.data(), piece.width},
              std::ssize(slots), piece.width);
    reply.add(piece.values);
  }
}

}  // namespace disttrain
