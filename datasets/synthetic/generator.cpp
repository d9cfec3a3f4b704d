#include "datasets/synthetic/generator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/images.h"
#include "data/node_graph.h"
#include "data/samples.h"
#include "datasets/events.h"

namespace disttrain {
namespace {

// In [0, limit), log-uniform: a few are hot and most are rare, as in real logs.
int64_t draw_skewed(Random random, int64_t limit) {
  const auto draw = static_cast<int64_t>(std::pow(limit + 1, double{random.uniform()}));
  return std::min(draw, limit) - 1;
}

void write_numbered_ids(std::vector<int64_t> ids, const std::string& name, ArrayWriter& arrays,
                        const Arrays* earlier) {
  if (earlier == nullptr) return arrays.add("fitted." + name + "_ids", std::move(ids));
  StringIndex spelled;
  for (const int64_t id : ids) spelled.add(std::to_string(id));
  write_event_ids(spelled, name, arrays, earlier);
}

}  // namespace

double Generator::values() const {
  if (kind == Kind::ratings) return static_cast<double>(samples);
  const int64_t width = kind == Kind::images ? image_size * image_size * channels
                        : kind == Kind::text ? length
                                             : features + id_count();
  return static_cast<double>(total()) * static_cast<double>(width);
}

int64_t Generator::pick(Random whether, Random which, int64_t limit, int64_t group, int64_t groups,
                        float often) const {
  const int64_t id = skewed ? draw_skewed(which, limit) : which.below(limit);
  const int64_t moved = id - id % groups + group;
  return whether.uniform() < often && moved < limit ? moved : id;
}

// A cloud around the class's centre, or for regression a random linear function. Returns the label.
float Generator::fill_features(int64_t row, std::span<float> out) const {
  const Random draws = random("values")[row];
  const auto spread = static_cast<float>(noise);
  if (kind != Kind::regression) {
    const Random centre = random("centres")[row % classes];
    for (int64_t i = 0; i < std::ssize(out); ++i)
      out[i] = centre[i].normal() + 2 * spread * draws[i].normal();
    return static_cast<float>(row % classes);
  }
  const Random slopes = random("slopes");
  float label = 0;
  for (int64_t i = 0; i < features; ++i) label += slopes[i].normal() * (out[i] = draws[i].normal());
  return label / std::sqrt(static_cast<float>(features)) + 0.1F * spread * draws[-1].normal();
}

// Some of a row's ids give its class away.
std::span<int32_t> Generator::draw_ids(ArrayWriter& arrays, int64_t per_row,
                                       std::string_view purpose) const {
  const std::span<int32_t> ids = arrays.scratch<int32_t>(total() * per_row);
  const Random all = random(purpose);
  const auto often = static_cast<float>(0.6 / (1 + noise));
  for (int64_t at = 0; at < std::ssize(ids); ++at) {
    ids[at] = static_cast<int32_t>(
        pick(all[at][0], all[at][1], categories, at / per_row % classes, classes, often));
  }
  return ids;
}

void Generator::write_rows(ArrayWriter& arrays) const {
  const std::span<Split> splits = arrays.scratch<Split>(total());
  std::ranges::fill(splits.last(test_samples), Split::test);
  holdout.draw(splits);
  holdout.write(splits, arrays);

  const int64_t width = kind == Kind::text ? 0 : features;
  const std::span<float> dense = arrays.scratch<float>(total() * width);
  const std::span<float> labels = arrays.scratch<float>(total());
  for (int64_t row = 0; row < total(); ++row)
    labels[row] = fill_features(row, dense.subspan(row * width, width));
  arrays.add(dense_input, dense);
  arrays.add("labels", labels);
  arrays.add("ids", draw_ids(arrays, id_count(), "ids"));

  std::vector<Input> inputs;
  if (width > 0) inputs.push_back({dense_input, {width}});
  for (int64_t column = 1; column <= id_count(); ++column) {
    inputs.push_back({.name = fmt::format("column.c{}", column), .vocabulary = categories});
  }
  if (kind == Kind::text) {
    inputs.push_back({.name = "column.text", .vocabulary = categories, .is_bag = true});
    const std::span<int64_t> offsets = arrays.scratch<int64_t>(total() + 1);
    for (int64_t row = 0; row <= total(); ++row) offsets[row] = row * length;
    arrays.add("column.text.offsets", offsets);
    arrays.add("column.text.ids", draw_ids(arrays, length, "words"));
  }
  write_signature(Signature::of(inputs, kind == Kind::regression ? 0 : classes), arrays);
}

// A class's pattern is a small tile, repeated, so that both convolutions and dense layers can find
// it.
void Generator::write_images(ArrayWriter& arrays, const Arrays* earlier) const {
  constexpr int64_t tile = 4;
  ImageCollection images;
  images.size = {image_size, image_size};
  images.channels = channels;
  for (int64_t number = 0; number < classes; ++number) images.classes.add(std::to_string(number));
  for (int64_t row = 0; row < total(); ++row) {
    images.add(std::to_string(row % classes), row < samples ? Split::train : Split::test);
    const Random draws = random("values")[row];
    const Random centre = random("centres")[row % classes];
    for (int64_t i = 0; i < images.size.area() * channels; ++i) {
      const int64_t pixel = i / channels;
      const float pattern =
          centre[pixel / image_size % tile][pixel % image_size % tile][i % channels].normal();
      const float value = pattern + 2 * static_cast<float>(noise) * draws[i].normal();
      images.pixels.push_back(static_cast<uint8_t>(std::clamp(128 + 24 * value, 0.F, 255.F)));
    }
  }
  disttrain::write_images(std::move(images), {}, holdout, arrays, earlier);
}

// Users fall into groups of taste, and mostly pick their group's items.
void Generator::write_events(ArrayWriter& arrays, const Arrays* earlier) const {
  constexpr int64_t tastes = 8;
  const Random draws = random("events");
  const std::span<Event> events = arrays.scratch<Event>(samples);
  std::vector<int64_t> user_ids;
  for (int64_t index = 0; index < samples; ++index) {
    const int64_t user = index * users / samples;
    if (user_ids.empty() || user_ids.back() != user) user_ids.push_back(user);
    const int64_t item = pick(draws[index][0], draws[index][1], items, user % tastes, tastes);
    events[index] = {static_cast<int32_t>(user_ids.size() - 1), static_cast<int32_t>(item),
                     static_cast<double>(index)};
  }
  write_interactions({events, std::ssize(user_ids), items}, holdout, arrays);
  std::vector<int64_t> item_ids(items);
  std::iota(item_ids.begin(), item_ids.end(), 0);
  write_numbered_ids(std::move(user_ids), "user", arrays, earlier);
  write_numbered_ids(std::move(item_ids), "item", arrays, earlier);
}

// Edges mostly join nodes of one class.
void Generator::write_graph(ArrayWriter& arrays) const {
  write_rows(arrays);
  const Random draws = random("edges");
  const std::span<Edge> all = arrays.scratch<Edge>(edges);
  for (int64_t index = 0; index < edges; ++index) {
    const Random edge = draws[index];
    const int64_t from = edge[0].below(total());
    all[index] = {static_cast<int32_t>(pick(edge[1], edge[2], total(), from % classes, classes)),
                  static_cast<int32_t>(from)};
  }
  write_edges(all, total(), /*directed=*/false, arrays);
}

}  // namespace disttrain
