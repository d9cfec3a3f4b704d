#include "tests/support/jobs.h"

#include <nlohmann/json.hpp>
#include <thread>

#include "data/id_list.h"
#include "datasets/catalogue.h"
#include "models/catalogue.h"

namespace disttrain::testing {

Catalogues catalogues() { return {&models(), &readers()}; }

Document make_document(std::string_view config, const std::vector<std::string>& overrides,
                       const fs::path& folder) {
  Document document(parse_json(config, "job.json"), folder / "job.json");
  for (const std::string& assignment : overrides) document.set(assignment);
  return document;
}

Job make_job(std::string_view config, const fs::path& folder) {
  return Job::prepare(make_document(config, {}, folder), catalogues());
}

Batch whole(const Job& job, Split split, int64_t epoch) {
  Batch batch;
  job.dataset->fill({split, {0, job.dataset->size(split)}, Random(epoch)}, batch);
  return batch;
}

Words ids_of(const Job& job, const std::string& name) {
  const StringIndex ids = read_ids(*job.data.arrays, name);
  Words all;
  for (int32_t row = 0; row < ids.size(); ++row) all.emplace_back(ids[row]);
  return all;
}

std::string remarks_of(const Job& job) {
  std::string all;
  for (const Remark& remark : job.data.remarks)
    all += (remark.is_warning ? "warning: " : "") + remark.text + "\n";
  return all;
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

void run_ranks(int size, Wire wire, const std::function<void(Group&)>& body) {
  const Rendezvous host = Rendezvous::serve();
  std::vector<std::jthread> ranks;
  for (int rank = 0; rank < size; ++rank) {
    ranks.emplace_back([&, rank] {
      const Rendezvous rendezvous = Rendezvous::connect(host.endpoint());
      Group group = rendezvous.join("test", rank, size, wire);
      body(group);
      rendezvous.barrier("end", size);
    });
  }
}

}  // namespace disttrain::testing
