#include "train/evaluate.h"

#include <algorithm>

#include "train/metrics.h"

namespace disttrain {
namespace {

// Samples in a global batch: as many as keep a worker's widest activation in cache.
int64_t evaluation_batch(const Job& job, int64_t size) {
  constexpr int64_t floats_in_cache = 1 << 17;
  const Signature& signature = job.graph.signature;
  if (signature.is_graph) return size;
  int64_t widest = 1;
  for (const Node& node : job.graph.nodes) widest = std::max(widest, element_count(node.shape));
  const int64_t rows = std::max(floats_in_cache / widest * job.plan.workers, job.batch_size);
  return signature.task == Task::ranking ? divide_up(rows, ranking_candidates) : rows;
}

}  // namespace

std::optional<Scores> evaluate(const Job& job, Split split, Engine& engine, Executor& executor,
                               Group& workers, const std::function<bool()>& wants_stop) {
  const int64_t size = job.dataset->size(split);
  const int64_t batch_size = evaluation_batch(job, size);
  Metrics metrics(job.graph.signature);
  Batch batch;
  for (int64_t start = 0; start < size; start += batch_size) {
    double stops = wants_stop() ? 1 : 0;
    workers.allreduce(std::span(&stops, 1));
    if (stops > 0) return std::nullopt;
    job.dataset->fill({.split = split,
                       .positions = {start, std::min(size, start + batch_size)},
                       .worker = workers.rank(),
                       .workers = workers.size()},
                      batch);
    metrics.add(executor.forward({batch, engine.fetch(batch)}), batch.labels);
  }
  return metrics.finish(workers);
}

}  // namespace disttrain
