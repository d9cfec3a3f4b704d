#include "train/evaluate.h"

#include <algorithm>

#include "train/metrics.h"

namespace disttrain {
namespace {

// Samples in a chunk: as many as keep the widest activation in cache.
int64_t chunk_size(const Graph& graph) {
  constexpr int64_t floats_in_cache = 1 << 17;
  int64_t widest = 1;
  for (const Node& node : graph.nodes) widest = std::max(widest, element_count(node.shape));
  const int64_t rows = std::max<int64_t>(floats_in_cache / widest, 32);
  return graph.signature.task == Task::ranking ? divide_up(rows, ranking_candidates) : rows;
}

}  // namespace

// Workers take whole chunks, which do not depend on how many they are. So the same weights give the
// very same metrics on any cluster. A graph is one chunk, which all workers compute together.
std::optional<Scores> evaluate(const Job& job, Split split, Engine& engine, Executor& executor,
                               Group& workers, const std::function<bool()>& wants_stop) {
  const int64_t size = job.dataset->size(split);
  const bool together = job.graph.signature.is_graph;
  const int64_t chunk = together ? size : chunk_size(job.graph);
  engine.share_buffers();
  Metrics metrics(job.graph.signature);
  Batch batch;
  for (int64_t round = 0; round < size; round += chunk * workers.size()) {
    double stops = wants_stop() ? 1 : 0;
    workers.allreduce(std::span(&stops, 1));
    if (stops > 0) return std::nullopt;
    const int64_t start = std::min(size, round + chunk * workers.rank());
    job.dataset->fill(
        together ? BatchRequest{split, {0, size}, Random(0), workers.rank(), workers.size()}
                 : BatchRequest{split, {start, std::min(size, start + chunk)}},
        batch);
    engine.fetch(std::span(&batch, 1));
    metrics.add(executor.forward({batch, engine.replica().begin_pass(0)}), batch.labels);
  }
  workers.barrier();  // or an asynchronous worker could train while another still scores
  return metrics.finish(workers);
}

}  // namespace disttrain
