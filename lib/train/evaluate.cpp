#include "train/evaluate.h"

#include <algorithm>

#include "train/metrics.h"

namespace disttrain {
namespace {

// Workers take whole chunks, which do not depend on how many they are. So the same weights give the
// very same metrics on any cluster. A whole graph is one chunk, which all workers compute together.
std::optional<Scores> score_pass(const Job& job, BatchRequest request, Engine& engine,
                                 Processor& processor, const std::function<bool()>& wants_stop,
                                 const OutputObserver& observe = {}) {
  Group& workers = engine.workers();
  const Signature& signature = job.graph.signature;
  const int64_t size = job.dataset->size(request.split);
  const int64_t list_length = request.all_items ? 1 + signature.ranked_items : ranking_candidates;
  const bool together = signature.is_whole_graph();
  const int64_t chunk = together ? size
                                 : divide_up(processor.rows_at_once(),
                                             signature.task == Task::ranking ? list_length : 1);
  if (together) {
    request.worker = workers.rank();
    request.workers = workers.size();
  }
  Metrics metrics(signature, list_length);
  Batch batch;
  for (int64_t round = 0; round < size; round += chunk * workers.size()) {
    double stops = wants_stop() ? 1 : 0;
    workers.allreduce(std::span(&stops, 1));
    if (stops > 0) return std::nullopt;

    const int64_t start = together ? 0 : std::min(size, round + chunk * workers.rank());
    request.positions = {start, std::min(size, start + chunk)};
    job.dataset->fill(request, batch);
    engine.fetch(std::span(&batch, 1));
    const std::span<const float> outputs = processor.score(batch);
    metrics.add(outputs, batch.labels);
    if (observe) observe(outputs, batch.labels);
  }
  workers.barrier();  // or an asynchronous worker could train while another still scores
  return metrics.finish(workers);
}

}  // namespace

std::optional<Scores> evaluate(const Job& job, Split split, Engine& engine, Processor& processor,
                               const std::function<bool()>& wants_stop,
                               const OutputObserver& observe) {
  processor.prepare_to_score();
  engine.share_buffers();
  std::optional<Scores> scores =
      score_pass(job, {.split = split}, engine, processor, wants_stop, observe);
  if (!scores || job.graph.signature.ranked_items == 0) return scores;
  const std::optional<Scores> full =
      score_pass(job, {.split = split, .all_items = true}, engine, processor, wants_stop);
  if (!full) return std::nullopt;
  for (const auto& [name, value] : *full) {
    if (name.ends_with("@10")) scores->emplace_back("all_" + name, value);
  }
  return scores;
}

}  // namespace disttrain
