#include "data/samples.h"

#include <atomic>
#include <nlohmann/json.hpp>

#include "core/row_copy.h"
#include "core/simd.h"
#include "data/holdout.h"

namespace disttrain {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Input, name, shape, vocabulary, is_bag, pooling, is_cross)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signature, inputs, task, outputs, label_scale)

namespace {

DISTTRAIN_VECTORIZED void copy_bags(Samples::Bag bags, std::span<const int64_t> samples,
                                    Column& column) {
  constexpr size_t ahead = 4;
  const auto ids_of = [&](size_t row) {
    return Range{bags.offsets[samples[row]], bags.offsets[samples[row] + 1]}.of(bags.ids);
  };
  column.offsets.assign(1, 0);
  for (size_t row = 0; row < samples.size(); ++row)
    column.offsets.push_back(column.offsets.back() + std::ssize(ids_of(row)));
  column.ids.resize(column.offsets.back());
  for (size_t row = 0; row < samples.size(); ++row) {
    if (row + ahead < samples.size())
      prefetch(ids_of(row + ahead).data(), ids_of(row + ahead).size());
    std::ranges::copy(ids_of(row), column.ids.begin() + column.offsets[row]);
  }
}

Samples::Contents contents_of(const Arrays& arrays) {
  Samples::Contents contents{arrays.get_or_none<float>(dense_input),
                             arrays.get_or_none<int32_t>("ids"), arrays.get<float>("labels"),
                             arrays.get_or_none<float>("weights")};
  for (const Input& input : read_signature(arrays).inputs) {
    if (input.is_bag)
      contents.bags.push_back(
          {arrays.get<int64_t>(input.name + ".offsets"), arrays.get<int32_t>(input.name + ".ids")});
  }
  return contents;
}

class SampleSet : public Dataset {
 public:
  SampleSet(const Arrays& arrays, double shuffle_bytes)
      : arrays_(arrays),
        samples_(arrays),
        window_(static_cast<int64_t>(shuffle_bytes / samples_.bytes_per_sample())) {
    if (samples_.size() > window_) avoid_huge_pages(arrays.all_bytes());
  }

  Signature signature() const override { return samples_.signature(); }
  int64_t size(Split split) const override { return std::ssize(samples_of(arrays_, split)); }

  void fill(const BatchRequest& request, Batch& batch) const override {
    if (request.split == Split::train && size(Split::train) > window_) enter_window(request);
    request.pick(request.share(), samples_of(arrays_, request.split), batch.samples, window_);
    samples_.fill_inputs(batch);
    samples_.fill_labels(batch, batch.rows());
  }

 private:
  // Asks for a window's blocks when the first batch comes to it. That changes no result.
  void enter_window(const BatchRequest& request) const {
    const std::span<const int64_t> list = samples_of(arrays_, Split::train);
    const BlockShuffle shuffle(std::ssize(list), window_, request.random);
    const int64_t window = shuffle.window_at(request.positions.begin);
    if (const uint64_t key = request.random[window].bits(); entered_.exchange(key) == key) return;
    const std::vector<Range> blocks = shuffle.blocks_of(window);
    for (const Range block : blocks) read_ahead(std::as_bytes(block.of(list)));
    for (const Range block : blocks) {
      if (block.size() > 0) samples_.read_ahead({list[block.begin], list[block.end - 1] + 1});
    }
  }

  const Arrays& arrays_;
  Samples samples_;
  int64_t window_;
  mutable std::atomic<uint64_t> entered_ = 0;
};

}  // namespace

void write_signature(const Signature& signature, ArrayWriter& arrays) {
  arrays.add_text("signature", nlohmann::json(signature).dump());
}

Signature read_signature(const Arrays& arrays) {
  return nlohmann::json::parse(arrays.text("signature"));
}

Samples::Samples(const Arrays& arrays) : Samples(read_signature(arrays), contents_of(arrays)) {}

Samples::Samples(Signature signature, const Contents& contents)
    : signature_(std::move(signature)),
      features_(contents.features),
      ids_(contents.ids),
      labels_(contents.labels),
      weights_(contents.weights) {
  auto bag = contents.bags.begin();
  for (size_t index = 0; index < signature_.inputs.size(); ++index) {
    const Input& input = signature_.inputs[index];
    bags_.push_back(input.is_bag ? *bag++ : Bag{});
    if (input.is_id() && !input.is_bag) id_inputs_.push_back(index);
  }
}

double Samples::bytes_per_sample() const {
  size_t bytes = features_.size_bytes() + ids_.size_bytes() + labels_.size_bytes();
  for (const Bag& bag : bags_) bytes += bag.offsets.size_bytes() + bag.ids.size_bytes();
  return static_cast<double>(bytes) / static_cast<double>(size()) + sizeof(int64_t);
}

void Samples::read_ahead(Range samples) const {
  const auto rows_of = [&](auto values) {
    const int64_t width = std::ssize(values) / size();
    disttrain::read_ahead(
        std::as_bytes(values.subspan(samples.begin * width, samples.size() * width)));
  };
  for (const std::span<const float> values : {features_, labels_, weights_}) rows_of(values);
  rows_of(ids_);
  for (const Bag& bag : bags_) {
    if (bag.offsets.empty()) continue;
    rows_of(bag.offsets.subspan(1));
    disttrain::read_ahead(
        std::as_bytes(Range{bag.offsets[samples.begin], bag.offsets[samples.end]}.of(bag.ids)));
  }
}

void Samples::fill_inputs(Batch& batch, bool consecutive) const {
  const int64_t rows = batch.rows();
  const size_t id_count = id_inputs_.size();
  for (const int64_t sample : batch.samples) prefetch(ids_.data() + sample * id_count, id_count);

  batch.inputs.resize(signature_.inputs.size());
  for (size_t index = 0; index < batch.inputs.size(); ++index) {
    const Input& input = signature_.inputs[index];
    Column& column = batch.inputs[index];
    if (input.is_bag) {
      copy_bags(bags_[index], batch.samples, column);
    } else if (input.is_id()) {
      column.ids.resize(rows);
    } else if (const int64_t width = input.shape[0]; consecutive && rows > 0) {
      column.values = features_.subspan(batch.samples[0] * width, rows * width);
    } else {
      fetch_rows({features_.data(), width, batch.samples.data()},
                 {column.allocate(rows * width).data(), width}, rows, width);
    }
  }
  for (size_t place = 0; place < id_count; ++place) {
    int64_t* out = batch.inputs[id_inputs_[place]].ids.data();
    for (const int64_t sample : batch.samples) *out++ = ids_[sample * id_count + place];
  }
}

void Samples::fill_labels(Batch& batch, int64_t count) const {
  batch.labels.resize(count);
  batch.weights.resize(weights_.empty() ? 0 : count);
  for (int64_t row = 0; row < count; ++row) {
    batch.labels[row] = labels_[batch.samples[row]];
    if (!weights_.empty()) batch.weights[row] = weights_[batch.samples[row]];
  }
}

std::unique_ptr<Dataset> open_samples(const Arrays& arrays, double shuffle_bytes) {
  return std::make_unique<SampleSet>(arrays, shuffle_bytes);
}

}  // namespace disttrain
