#include "report/tensorboard.h"

#ifdef DISTTRAIN_TENSORBOARD

#include <crc32c/crc32c.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>

#include <bit>
#include <chrono>
#include <cmath>

#include "core/range.h"

namespace disttrain {
namespace {

// A message, by the field numbers of TensorBoard's event.proto, summary.proto and histogram.proto.
class Fields {
 public:
  Fields& whole(int number, int64_t value) { return set_.AddVarint(number, value), *this; }
  Fields& real(int number, float value) {
    return set_.AddFixed32(number, std::bit_cast<uint32_t>(value)), *this;
  }
  Fields& precise(int number, double value) {
    return set_.AddFixed64(number, std::bit_cast<uint64_t>(value)), *this;
  }
  Fields& bytes(int number, const std::string& value) {
    return set_.AddLengthDelimited(number, value), *this;
  }

  std::string serialized() const {
    std::string text;
    std::ignore = set_.SerializeToString(&text);
    return text;
  }

 private:
  google::protobuf::UnknownFieldSet set_;
};

namespace event {
constexpr int wall_time = 1, step = 2, file_version = 3, summary = 5, session_log = 7;
}
namespace value {
constexpr int in_summary = 1, tag = 1, simple_value = 2, histogram = 5;
}
namespace histogram {
constexpr int min = 1, max = 2, count = 3, sum = 4, sum_squares = 5, bucket_limit = 6, bucket = 7;
}

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

template <class T>
std::string raw(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof(T)};
}

std::string with_checksum(const std::string& bytes) {
  return bytes + raw(std::rotr(crc32c::Crc32c(bytes), 15) + 0xa282ead8);
}

// A TFRecord: the length and then the event, each with its masked CRC.
void write_event(const File& file, int64_t step, int field, const std::string& content) {
  const std::string bytes = Fields()
                                .precise(event::wall_time, now())
                                .whole(event::step, step)
                                .bytes(field, content)
                                .serialized();
  file.write(with_checksum(raw<uint64_t>(bytes.size())) + with_checksum(bytes));
}

// The length of the whole records that come before `step`.
size_t bytes_before(const std::string& records, int64_t step) {
  constexpr size_t header = 12;
  constexpr size_t footer = 4;
  for (size_t at = 0;;) {
    uint64_t size = 0;
    if (records.size() - at < header + footer) return at;
    std::memcpy(&size, &records[at], sizeof(size));
    google::protobuf::UnknownFieldSet fields;
    if (size > records.size() - at - header - footer ||
        !fields.ParseFromString(records.substr(at + header, size)) || fields.field_count() < 3)
      return at;

    if (fields.field(2).number() == event::summary &&
        std::cmp_greater_equal(fields.field(1).varint(), step))
      return at;
    at += header + size + footer;
  }
}

}  // namespace

TensorBoard::TensorBoard(fs::path folder, int64_t first_step)
    : folder_(std::move(folder)), first_step_(first_step) {
  if (!fs::is_directory(folder_)) return;
  for (const auto& entry : fs::recursive_directory_iterator(folder_)) {
    if (entry.path().extension() != ".disttrain") continue;
    fs::resize_file(
        entry, bytes_before(read_text(entry, static_cast<int64_t>(entry.file_size())), first_step));
  }
}

// Each attempt has files of its own, whose names ascend. They begin by telling a TensorBoard that
// is already watching to forget the steps that were removed.
void TensorBoard::add_summary(std::string_view part, int64_t step, const std::string& summary) {
  auto found = files_.find(part);
  if (found == files_.end()) {
    make_folders(folder_ / part);
    const fs::path path =
        folder_ / part / fmt::format("events.out.tfevents.{:.6f}.disttrain", now());
    found = files_.try_emplace(std::string(part), path, O_WRONLY | O_CREAT | O_APPEND).first;
    constexpr int status = 1;
    constexpr int started = 1;
    write_event(found->second, 0, event::file_version, "brain.Event:2");
    write_event(found->second, first_step_, event::session_log,
                Fields().whole(status, started).serialized());
  }
  write_event(found->second, step, event::summary, summary);
}

void TensorBoard::add_scalars(std::string_view part, int64_t step, const Scores& scalars) {
  Fields summary;
  for (const auto& [name, number] : scalars) {
    summary.bytes(value::in_summary, Fields()
                                         .bytes(value::tag, name)
                                         .real(value::simple_value, static_cast<float>(number))
                                         .serialized());
  }
  add_summary(part, step, summary.serialized());
}

void TensorBoard::add_histogram(std::string_view part, int64_t step, const std::string& tag,
                                std::span<const float> values) {
  constexpr int64_t buckets = 30;
  constexpr int64_t most_values = 1 << 14;
  std::vector<double> sample;
  for (size_t at = 0; at < values.size(); at += divide_up(std::ssize(values), most_values) | 1) {
    if (std::isfinite(values[at])) sample.push_back(values[at]);
  }
  if (sample.empty()) return;
  const auto [least, most] = std::ranges::minmax(sample);
  const double width = (most - least) / buckets;
  std::vector<double> counts(width > 0 ? buckets : 1);
  for (const double each : sample)
    ++counts[width > 0 ? std::min(buckets - 1, static_cast<int64_t>((each - least) / width)) : 0];

  Fields fields;
  fields.precise(histogram::min, least)
      .precise(histogram::max, most)
      .precise(histogram::count, static_cast<double>(sample.size()));
  fields.precise(histogram::sum, std::reduce(sample.begin(), sample.end()));
  fields.precise(histogram::sum_squares,
                 std::inner_product(sample.begin(), sample.end(), sample.begin(), 0.0));
  for (int ended = 0; const double count : counts)
    fields.precise(histogram::bucket_limit, least + width * ++ended)
        .precise(histogram::bucket, count);
  add_summary(part, step,
              Fields()
                  .bytes(value::in_summary, Fields()
                                                .bytes(value::tag, tag)
                                                .bytes(value::histogram, fields.serialized())
                                                .serialized())
                  .serialized());
}

}  // namespace disttrain

#else

namespace disttrain {

TensorBoard::TensorBoard(fs::path folder, int64_t first_step)
    : folder_(std::move(folder)), first_step_(first_step) {}
void TensorBoard::add_scalars(std::string_view, int64_t, const Scores&) {}
void TensorBoard::add_histogram(std::string_view, int64_t, const std::string&,
                                std::span<const float>) {}

}  // namespace disttrain

#endif
