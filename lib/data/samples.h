#pragma once

#include "data/arrays.h"
#include "data/dataset.h"

// Samples that are vectors, ids and bags of ids: the rows of a table, texts, or a graph's nodes.
//
//   features        {samples, width}: the one dense input, if there is one
//   ids             {samples, inputs that are single ids}
//   NAME.ids        a bag's ids, and NAME.offsets where each sample's begin
//   labels          and optionally `weights`
namespace disttrain {

inline constexpr const char* dense_input = "features";

// Fitted: the mean and the deviation that a regression's labels were scaled by.
inline constexpr const char* label_scaling = "label_scaling";

void write_signature(const Signature& signature, ArrayWriter& arrays);
Signature read_signature(const Arrays& arrays);

class Samples {
 public:
  struct Bag {
    std::span<const int64_t> offsets;
    std::span<const int32_t> ids;
  };
  struct Contents {
    std::span<const float> features;
    std::span<const int32_t> ids;
    std::span<const float> labels;
    std::span<const float> weights{};
    std::vector<Bag> bags{};  // of the inputs that are bags
  };

  explicit Samples(const Arrays& arrays);
  Samples(Signature signature, const Contents& contents);

  const Signature& signature() const { return signature_; }
  int64_t size() const { return std::ssize(labels_); }
  double bytes_per_sample() const;

  // Starts reading these samples from the disk.
  void read_ahead(Range samples) const;

  // Sets the inputs of `batch.samples`. Dense values of consecutive samples are not copied.
  void fill_inputs(Batch& batch, bool consecutive = false) const;
  // Sets the labels and weights of the first `count` of them.
  void fill_labels(Batch& batch, int64_t count) const;

 private:
  Signature signature_;
  std::span<const float> features_;
  std::span<const int32_t> ids_;
  std::span<const float> labels_;
  std::span<const float> weights_;
  std::vector<Bag> bags_;
  std::vector<size_t> id_inputs_;
};

// Data of more than `shuffle_bytes` is shuffled in blocks, so that only so much need be in memory.
std::unique_ptr<Dataset> open_samples(const Arrays& arrays, double shuffle_bytes = 1e18);

}  // namespace disttrain
