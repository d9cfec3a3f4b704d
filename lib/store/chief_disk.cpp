#include "store/chief_disk.h"

#include <fcntl.h>

namespace disttrain {
namespace {

constexpr int64_t floats_per_reply = 1 << 20;

// An empty name ends the requests.
struct Request {
  int64_t parameter;
  int64_t width;
  Rows rows;
};

bool ask(Group& group, int parameter, const TensorRows& wanted) {
  const int64_t chunk = divide_up(floats_per_reply, wanted.width);
  for (int64_t done = 0; done < wanted.rows.count; done += chunk) {
    const Request request{
        parameter,
        wanted.width,
        {wanted.rows[done], wanted.rows.step, std::min(chunk, wanted.rows.count - done)}};
    group.send(0, Message().add(wanted.name).add(wanted.shape).add_value(request));
    MessageReader reply = group.receive(0);
    if (!reply.value<bool>()) return false;
    copy_rows({reply.array<float>(request.rows.count * wanted.width).data(), wanted.width},
              {wanted.memory[done], wanted.memory.stride}, request.rows.count, wanted.width);
  }
  return true;
}

bool is_sound(const Request& request, const Shape& shape) {
  const auto [first, step, count] = request.rows;
  constexpr int64_t most = int64_t{1} << 40;
  return request.width > 0 && request.width < most && count > 0 &&
         count <= divide_up(floats_per_reply, request.width) && step > 0 && step < most &&
         first >= 0 && first < most &&
         request.rows[count - 1] < element_count(shape) / request.width;
}

}  // namespace

void read_from_afar(Group& group, const std::function<void(const RowSource&)>& take) {
  take(std::bind_front(ask, std::ref(group)));
  group.send(0, Message().add(std::string_view()));
}

void serve_rows(Group& group, int rank, const RowSource& source) {
  std::vector<float> values;
  while (true) {
    MessageReader message = group.receive(rank);
    const std::string name = message.text();
    if (name.empty()) return;
    const std::span<const int64_t> extents = message.array<int64_t>();
    const Shape shape(extents.begin(), extents.end());
    const auto request = message.value<Request>();
    if (!is_sound(request, shape))
      throw Error("rank {} asked for rows that {} does not have", rank, name);
    values.assign(request.rows.count * request.width, 0);
    const bool found =
        source(static_cast<int>(request.parameter),
               {name, shape, request.width, request.rows, {values.data(), request.width}});
    group.send(rank,
               Message().add_value(found).add(std::span(values).first(found ? values.size() : 0)));
  }
}

void ChiefDisk::read(const RowSource& source,
                     const std::function<void(const RowSource&)>& take) const {
  if (is_far(group_.rank())) return read_from_afar(group_, take);
  for (int rank = 1; group_.rank() == 0 && rank < group_.size(); ++rank) {
    if (is_far(rank)) serve_rows(group_, rank, source);
  }
  take(source);
}

void ChiefDisk::read(const Origin& origin, std::span<const Parameter> parameters,
                     const std::function<void(const RowSource&)>& take) const {
  origin.has_files ? read(origin.files, take) : take(first_rows(parameters, origin.seed));
}

void ChiefDisk::read(const fs::path& folder,
                     const std::function<void(const RowSource&)>& take) const {
  read(is_far(group_.rank()) ? RowSource() : rows_of(Checkpoint(folder)), take);
}

fs::path ChiefDisk::shard_of(int rank, const fs::path& folder) const {
  const bool is_worker = rank < plan_.workers;
  return folder / fmt::format("{}-{}.safetensors", is_worker ? "worker" : "server",
                              is_worker ? rank : rank - plan_.workers);
}

// A far rank's file comes in pieces, and then an empty one.
std::string ChiefDisk::write(const fs::path& folder, const std::vector<TensorRows>& tensors) const {
  const int own = group_.rank();
  const auto send = [&](Bytes bytes) {
    if (!bytes.empty()) group_.send(0, Message().add(bytes));
  };
  std::string entry;
  if (!tensors.empty())
    entry = is_far(own) ? write_shard(shard_of(own, folder), tensors, send)
                        : write_shard(shard_of(own, folder), tensors);
  if (is_far(own)) group_.send(0, Message().add(Bytes()));

  for (int rank = 1; own == 0 && rank < group_.size(); ++rank) {
    std::optional<File> file;
    while (is_far(rank)) {
      const Bytes piece = group_.receive(rank).array<std::byte>();
      if (piece.empty()) break;
      if (!file) file.emplace(shard_of(rank, folder), O_WRONLY | O_CREAT | O_EXCL);
      file->write(piece);
    }
  }
  return entry;
}

}  // namespace disttrain
