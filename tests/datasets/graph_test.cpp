#include <cmath>

#include "tests/support/check.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

Job graph_in(const TempFolder& folder) {
  return make_job(R"({"model": "gcn", "dataset": {"type": "graph", "path": "."}})", folder.path());
}

// A path 0 - 1 - 2 with a repeated edge, and node 3 alone.
void check_path_graph(const Job& job) {
  Batch batch;
  job.dataset->fill({.positions = {0, job.train_size()}}, batch);
  CHECK(std::ranges::equal(batch.inputs[0].values, std::vector{1., 0., .5, .5, 0., 1., 0., 0.}));
  CHECK(std::ranges::equal(batch.edges.offsets, std::vector{0, 2, 5, 7, 8}));
  CHECK(std::ranges::equal(batch.edges.neighbours, std::vector{0, 1, 0, 1, 2, 1, 2, 3}));
  CHECK(batch.edges.weights[1] == doctest::Approx(1 / std::sqrt(6)));
  CHECK(job.graph.signature.outputs == 3);
}

TEST_CASE("graph reader: OGB's layout") {
  const TempFolder folder;
  folder.write("raw/node-feat.csv", "1,0\n1,1\n0,1\n0,0\n");
  folder.write("raw/node-label.csv", "0\n2\nnan\n1\n");
  folder.write("raw/edge.csv", "0,1\n2,1\n1,0\n");
  folder.write("split/s/train.csv", "1\n");
  folder.write("split/s/valid.csv", "0\n");
  folder.write("split/s/test.csv", "3\n");
  check_path_graph(graph_in(folder));
  CHECK(graph_in(folder).dataset->size(Split::validation) == 1);

  const auto fault = [&](const std::string& name, const std::string& text) {
    const std::string before = read_file(folder / name);
    folder.write(name, text);
    std::string message = refusal([&] { graph_in(folder); });
    folder.write(name, before);
    return message;
  };
  check_contains(fault("raw/edge.csv", "0,1\n0,4\n"), "edge.csv: line 2: there is no node 4");
  check_contains(fault("raw/node-feat.csv", "1,0\n1\n"), "line 2: expected 2 fields");
  check_contains(fault("raw/node-feat.csv", "1,inf\n"), "column 2: expected a number");
  check_contains(fault("raw/node-label.csv", "0\n"), "has 4 lines");
  check_contains(fault("split/s/test.csv", "1\n"), "node 1 is in a split already");
  check_contains(fault("split/s/test.csv", "2\n"), "node 2 has no label");
  check_contains(fault("split/s/train.csv", ""), "nothing to train on");
}

TEST_CASE("graph reader: LINQS files get a seeded validation part") {
  const TempFolder folder;
  folder.write("g.content", "p9\t1\t0\tAI\n77\t1\t1\tML\nq\t0\t1\tDB\nz\t0\t0\tAI\n");
  folder.write("g.cites", "p9\t77\nq\t77\n77\tp9\nq\tunknown\n");
  const Job job = graph_in(folder);
  check_path_graph(job);
  CHECK(job.train_size() == 3);
  CHECK(job.dataset->size(Split::validation) == 1);

  folder.write("g.content", "p9\t1\tAI\n77\t1\tai.\n");
  check_contains(refusal([&] { graph_in(folder); }), "look like one");
}

}  // namespace
}  // namespace disttrain::testing
