#pragma once

#include "gpu/kernels/update.h"
#include "gpu/network.h"
#include "gpu/row_numbers.h"
#include "gpu/runner.h"

namespace disttrain::gpu {

// The engine's holdings on the device, and whole steps on them. Every worker gets the whole summed
// gradient, so all find the same norm and the same overflow with no word between them.
class Resident : public StepQueue {
 public:
  Resident(Engine& engine, Network& network, Runner& runner);

  void add(std::span<const Batch> passes, const StepTerms& terms, const Update& update) override;
  std::vector<StepOutcome> collect() override;
  void copy_dense_weights_back() override;
  void copy_all_back() override;

 private:
  // Optimizer state, or a table with its state.
  struct Mirror {
    std::span<float> host;
    DeviceArray<float> device;
  };

  float* mirror(float* host, int64_t size);
  void hold_dense(Holding& holding, std::vector<SliceChunk>& chunks);
  void hold_table(Holding& holding);
  Work post(std::span<const Batch> passes, const StepTerms& terms, const Update& update,
            Inbox& inbox);
  void run(const Step& step, const DenseSlice* slices, std::span<const TablePart> tables);

  Engine& engine_;
  Network& network_;
  Runner& runner_;
  const Device& device_;
  bool sums_rows_;  // since some table is sharded
  std::vector<Mirror> mirrors_;
  std::vector<std::pair<int, DenseSlice>> slices_;  // with their parameters
  std::vector<std::pair<int, TablePart>> tables_;
  int64_t widest_row_ = 0;
  DeviceArray<SliceChunk> chunks_;
  std::vector<Link::Part> shards_;  // of dense weights, whoever updates them
  DeviceArray<float> kept_buffers_;
  Buckets buckets_;
  RowNumbers numbers_;
  std::span<TableUse> uses_;
  int64_t queued_ = 0;
  bool is_ahead_ = false;  // of the engine's holdings
};

}  // namespace disttrain::gpu
