#include "engine/engine.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace disttrain {

Vote& Vote::operator+=(const Vote& other) {
  tally += other.tally;
  finite = finite && other.finite;
  save = save || other.save;
  stop = stop || other.stop;
  out_of_time = out_of_time || other.out_of_time;
  return *this;
}

Engine::Engine(const Graph& graph, const Plan& plan, const Origin& origin, Groups& groups)
    : graph_(graph),
      plan_(plan),
      rule_(origin.rule),
      workers_(groups.workers),
      disk_(plan, plan.servers > 0 ? groups.cluster : groups.workers),
      servers_(graph.parameters, plan, groups.cluster, groups.host),
      replica_(graph, plan),
      compressor_(graph, plan, replica_, workers_, origin.seed),
      buckets_(bucketed(), replica_.views(), plan.traffic,
               std::bind_front(&Group::start_allreduce, &workers_)),
      holdings_(graph.parameters.size()),
      readable_(graph.parameters.size()),
      outgoing_(plan.workers) {
  for (const Piece piece : plan.worker_pieces(workers_.rank())) hold(piece);
  disk_.read(origin, graph.parameters, [&](const RowSource& source) {
    fill(rule_, source);
    compressor_.restore(source);
  });
  for (int worker = 0; worker < plan.workers; ++worker) {
    sharded_.push_back(plan.sharded_pieces(worker));
    sent_.push_back(plan.worker_pieces(worker));
    std::erase_if(sent_.back(), [&](Piece piece) {
      return buckets_.contains(piece.parameter) || compressor_.sums(piece.parameter) ||
             !graph.parameters[piece.parameter].is_trained();
    });
  }
}

std::vector<int> Engine::bucketed() const {
  if (plan_.rides_with_vote(graph_.parameters)) return {};
  std::vector<int> parameters = plan_.replicated_dense(graph_.parameters);
  std::erase_if(parameters, [&](int index) { return compressor_.sums(index); });
  return parameters;
}

void Engine::hold(Piece piece) {
  const Parameter& parameter = graph_.parameters[piece.parameter];
  auto& holding = holdings_[piece.parameter];
  if (!parameter.is_table()) {
    holding =
        make_holding(parameter, piece, rule_, {replica_.weights(piece), replica_.gradients(piece)});
  } else if (piece.parts == 1 || !workers_.shares_memory()) {
    holding = make_holding(parameter, piece, rule_);
    const RowView<float> own = holding->memory(0);
    if (piece.parts == 1) readable_[piece.parameter] = {{own.data, own.stride}};
  } else {
    const int64_t floats = table_floats(parameter, piece, rule_);
    const auto parts = workers_.share(floats * int64_t{sizeof(float)});
    holding = make_holding(parameter, piece, rule_,
                           {std::span(reinterpret_cast<float*>(parts[piece.part].data()), floats)});
    for (const std::span<std::byte> part : parts) {
      readable_[piece.parameter].push_back(
          {reinterpret_cast<float*>(part.data()), holding->memory(0).stride});
    }
  }
}

void Engine::fill(Rule rule, const RowSource& source) {
  for (const auto& holding : holdings_) {
    if (holding) fill_holding(*holding, rule, source);
  }
}

void Engine::fetch(std::span<const Batch> passes, int64_t step) {
  replica_.prepare(passes);
  servers_.request_weights(step, std::bind_front(&Replica::write_request, &replica_));
  if (workers_.size() > 1 && !sharded_[0].empty()) fetch_from_workers();
  for (int table = 0; table < std::ssize(readable_); ++table) {
    const int parts = static_cast<int>(readable_[table].size());
    const int64_t width = graph_.parameters[table].row_width();
    for (int part = 0; part < parts; ++part) {
      const Piece piece{table, part, parts};
      RowView<const float> source = readable_[table][part];
      source.index = replica_.rows(piece).data();
      fetch_rows(source, {replica_.weights(piece).data(), width}, std::ssize(replica_.rows(piece)),
                 width);
    }
  }
  servers_.take_weights(std::bind_front(&Replica::read_weights, &replica_));
}

// One round carries updated dense slices and requests for rows. It also tells the readers of shared
// tables that every owner has finished writing.
void Engine::fetch_from_workers() {
  const int self = workers_.rank();
  const auto is_requested = [&](Piece piece) { return is_table(piece) && !is_readable(piece); };
  const bool any_requested = std::ranges::any_of(sharded_[self], is_requested);
  const bool changed = std::exchange(shards_changed_, false);
  if (!changed && !any_requested) return;
  const auto is_published = [&](Piece piece, int peer) {
    return changed && peer != self && !is_table(piece);
  };

  for (int peer = 0; peer < workers_.size(); ++peer) {
    outgoing_[peer].clear();
    for (const Piece piece : sharded_[self]) {
      if (is_published(piece, peer)) outgoing_[peer].add(replica_.weights(piece));
    }
    for (const Piece piece : sharded_[peer]) {
      if (is_requested(piece)) replica_.write_request(piece, outgoing_[peer]);
    }
  }
  std::vector<MessageReader> incoming = workers_.exchange(outgoing_);
  for (int peer = 0; peer < workers_.size(); ++peer) {
    for (const Piece piece : sharded_[peer]) {
      if (is_published(piece, peer)) replica_.read_weights(piece, incoming[peer]);
    }
    if (!any_requested) continue;
    Message reply;
    for (const Piece piece : sharded_[self]) {
      if (is_requested(piece)) holdings_[piece.parameter]->answer(incoming[peer], reply);
    }
    workers_.send(peer, reply);
  }
  for (int peer = 0; any_requested && peer < workers_.size(); ++peer) {
    MessageReader reply = workers_.receive(peer);
    for (const Piece piece : sharded_[peer]) {
      if (is_requested(piece)) replica_.read_weights(piece, reply);
    }
  }
}

bool Engine::push(const Tally& tally, const Update& update) {
  buckets_.finish();
  const bool finite = std::isfinite(tally.loss) && replica_.gradients_are_finite();
  servers_.push(update, finite, std::bind_front(&Compressor::write_gradient, &compressor_));
  return finite;
}

// A replicated gradient is the same on every worker, and counts once.
float Engine::agree_on_clip() {
  double squares = servers_.take_squared_norms();
  for (const auto& holding : holdings_) {
    if (!holding || !holding->parameter().is_trained()) continue;
    if (holding->piece().parts > 1 || workers_.rank() == 0) squares += holding->squared_norm();
  }
  workers_.allreduce(std::span(&squares, 1));
  const auto factor = static_cast<float>(clip_factor(squares, plan_.traffic.clip_norm));
  servers_.send_clip(factor);
  return factor;
}

Vote Engine::commit(Vote vote, Update update) {
  vote.finite = push(vote.tally, update);
  compressor_.sum_replicated();
  for (int peer = 0; peer < workers_.size(); ++peer) {
    outgoing_[peer].clear();
    outgoing_[peer].add_value(vote);
    for (const Piece piece : sent_[peer]) compressor_.write_gradient(piece, outgoing_[peer]);
  }
  std::vector<MessageReader> incoming = workers_.exchange(outgoing_);
  Vote verdict;
  for (MessageReader& message : incoming) verdict += message.value<Vote>();
  if (!verdict.finite) return verdict;

  for (const Piece piece : sent_[workers_.rank()])
    holdings_[piece.parameter]->reduce(incoming, plan_.traffic);
  if (plan_.traffic.clip_norm > 0) update.clip = agree_on_clip();
  for (const auto& holding : holdings_) {
    if (holding && holding->parameter().is_trained()) holding->apply(update);
  }
  shards_changed_ = true;
  return verdict;
}

void Engine::share_buffers() {
  if (!plan_.traffic.local_batch_norm) return;
  std::vector<Piece> buffers;
  Message own;
  for (int index = 0; index < std::ssize(graph_.parameters); ++index) {
    if (graph_.parameters[index].kind != Parameter::Kind::buffer) continue;
    buffers.push_back({index});
    if (workers_.rank() == 0) own.add(replica_.weights({index}));
  }
  MessageReader first = workers_.allgather(own)[0];
  for (const Piece piece : buffers) replica_.read_weights(piece, first);
}

void Engine::load(const fs::path& folder) {
  servers_.request_load(folder);
  disk_.read(folder, [&](const RowSource& source) { fill(Rule::sgd, source); });
  servers_.take_replies();
  shards_changed_ = true;
  workers_.barrier();
}

std::vector<std::string> Engine::save(const fs::path& folder) {
  servers_.request_save(folder);
  std::vector<TensorRows> tensors = compressor_.tensors();
  for (const auto& holding : holdings_) {
    if (!holding || (holding->piece().parts == 1 && workers_.rank() != 0)) continue;  // a replica
    std::ranges::copy(tensors_of(*holding, rule_), std::back_inserter(tensors));
  }
  const std::string own = disk_.write(folder, tensors);
  std::vector<std::string> entries = servers_.take_replies();
  std::erase(entries, "");  // of servers that hold nothing
  for (MessageReader& message : workers_.allgather(Message().add(own))) {
    if (std::string entry = message.text(); !entry.empty()) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace disttrain
