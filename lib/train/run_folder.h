#pragma once

#include "checkpoint/history.h"
#include "core/file.h"

namespace disttrain {

// The files of a run.
struct RunFolder {
  static constexpr const char* preprocessing_name = "preprocessing.safetensors";

  fs::path path;

  fs::path config() const { return path / "config.json"; }
  fs::path metrics() const { return path / "metrics.jsonl"; }
  fs::path evaluations() const { return path / "evaluations.jsonl"; }
  fs::path plan() const { return path / "plan.json"; }
  fs::path summary() const { return path / "summary.json"; }
  fs::path model() const { return path / "model.safetensors"; }
  fs::path preprocessing() const { return path / preprocessing_name; }
  fs::path serving() const { return path / "serving.safetensors"; }
  fs::path progress() const { return path / "progress.jsonl"; }
  fs::path tensorboard() const { return path / "tensorboard"; }
  fs::path timeline() const { return path / "timeline.json"; }
  fs::path report() const { return path / "report.html"; }
  fs::path log() const { return path / "logs" / "train.log"; }
  fs::path checkpoints() const { return path / "checkpoints"; }
  fs::path lock() const { return path / ".disttrain"; }

  // All of the above, but the lock.
  std::vector<fs::path> contents() const;

  CheckpointHistory history() const { return CheckpointHistory(checkpoints()); }
  // The checkpoint that the run's model came from, or if it has none yet the newest.
  std::optional<PinnedCheckpoint> open_model() const;

  // The step of the model's file, unless training has gone on since.
  std::optional<int64_t> model_step() const;
  // `which` is "best", "last" or a step. Throws if the run has no such checkpoint.
  PinnedCheckpoint open_checkpoint(const std::string& which, std::string_view monitored) const;

  bool holds_run() const {
    return (fs::exists(lock()) && fs::exists(config())) || !history().steps().empty();
  }
};

}  // namespace disttrain
