#include <cmath>
#include <ranges>
#include <set>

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
  const Hop& hop = batch.hops[0];
  CHECK(std::ranges::equal(hop.incoming.offsets, std::vector{0, 1, 3, 4, 4}));
  CHECK(std::ranges::equal(hop.incoming.neighbours, std::vector{1, 0, 2, 1}));
  CHECK(hop.symmetric.target[0] * hop.symmetric.source[1] == doctest::Approx(1 / std::sqrt(6)));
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
  check_contains(fault("raw/edge.csv", "0,5\n0,4\n"),
                 "edge.csv: line 1: column 2: \"5\" is not a node");
  check_contains(fault("raw/node-feat.csv", "1,0\n1\n"), "line 2: expected 2 fields");
  check_contains(fault("raw/node-feat.csv", "1,0\n1,inf\n0,1\n0,0\n"),
                 "line 2: column 2: \"inf\" is not a number");
  check_contains(fault("raw/node-label.csv", "0\n"), "has 4 lines");
  check_contains(fault("split/s/test.csv", "1\n"), "\"1\" is in a part already");
  check_contains(fault("split/s/test.csv", "2\n"), "\"2\" is a node with no label");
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
  check_contains(refusal([&] { graph_in(folder); }), "looks like the class");
}

struct OwnGraph : TempFolder {
  OwnGraph() {
    write("people.csv",
          "Who,age,city,kind\nann,30,Oslo,a\nbo,40,Oslo,b\n18446744073709551617,50,Rome,"
          "\n18446744073709551616,,Rome,a\nalone,20,Oslo,b\n");
    write("links.csv",
          "weight,a,b\n1,ann,bo\n1,ann,bo\n1,bo,bo\n1,18446744073709551617,bo\n1,nobody,ann\n");
  }
  Job job(const std::string& more = R"("validation": 0)") const {
    return make_job(
        R"({"model": "gcn", "dataset": {"type": "graph", "nodes": "people.csv", "edges": "links.csv",
      "id": "who", "label": "kind", "source": "a", "target": "b", )" +
            more + "}}",
        path());
  }
};

TEST_CASE("graph reader: a user's own tables of nodes and edges") {
  const OwnGraph folder;
  const Job job = folder.job();
  const Batch batch = whole(job, Split::train);
  CHECK(job.train_size() == 4);
  CHECK(std::isnan(batch.labels[2]));
  CHECK(std::ranges::equal(batch.hops[0].incoming.offsets, std::vector{0, 1, 3, 4, 4, 4}));
  CHECK(std::ranges::equal(batch.hops[0].incoming.neighbours, std::vector{1, 0, 2, 1}));
  CHECK(ids_of(job, "features") == Words{"age", "age.missing"});
  CHECK(batch.inputs[1].ids == std::vector<int64_t>{2, 2, 3, 3, 2});
  check_contains(remarks_of(job), "warning: left out 1 of 5 edges");
  check_contains(remarks_of(job), "links.csv: line 6: column 2 (a): \"nobody\"");

  const Job directed = folder.job(R"("directed": true)");
  const Hop hop = whole(directed, Split::train).hops[0];
  CHECK(std::ranges::equal(hop.incoming.offsets, std::vector{0, 0, 2, 2, 2, 2}));
  CHECK(std::ranges::equal(hop.outgoing.offsets, std::vector{0, 1, 1, 2, 2, 2}));

  folder.write("held.txt", "id\nbo\n");
  CHECK(whole(folder.job(R"("validation": "held.txt")"), Split::validation).labels[1] == 1);
  CHECK(folder.job(R"("validation": {"group": "city"})").train_size() % 2 == 1);
  folder.write("people.csv", "who,age,kind\nann,1,a\nann,2,b\n");
  check_contains(refusal([&] { folder.job(); }), "line 3: column 1 (who): \"ann\" is listed twice");
}

TEST_CASE("graph reader: sampled neighbours are real and distinct and even and the node's own") {
  const Job job = make_job(
      R"({"model": {"type": "sage", "hidden": []}, "dataset": {"type": "synthetic", "kind": "graph", "samples": 30,
    "test_samples": 0, "validation": 0, "edges": 250, "skewed": false, "fanouts": [3]}})");
  const auto offsets = job.data.arrays->get<int64_t>("incoming.offsets");
  const auto real =
      Range{offsets[7], offsets[8]}.of(job.data.arrays->get<int32_t>("incoming.neighbours"));
  REQUIRE(real.size() > 4);
  const auto heard_by_seven = [](const Batch& batch) {
    const int64_t row = std::ranges::find(batch.samples, 7) - batch.samples.begin();
    const Adjacency edges = batch.hops[0].incoming;
    std::set<int64_t> heard;
    for (int64_t at = edges.offsets[row]; at < edges.offsets[row + 1]; ++at)
      heard.insert(batch.samples[edges.neighbours[at]]);
    return heard;
  };
  std::map<int64_t, double> shares;
  for (int epoch = 0; epoch < 1000; ++epoch) {
    const Batch batch = whole(job, Split::train, epoch);
    const int64_t place = std::ranges::find(batch.samples, 7) - batch.samples.begin();
    Batch alone;
    job.dataset->fill({Split::train, {place, place + 1}, Random(epoch)}, alone);
    REQUIRE(alone.rows() == 4);
    REQUIRE(heard_by_seven(alone) == heard_by_seven(batch));
    for (const int64_t node : heard_by_seven(alone)) shares[node] += 0.001;
  }
  CHECK(std::ranges::equal(std::views::keys(shares), real));
  for (const auto& [node, share] : shares)
    CHECK(std::abs(share - 3.0 / static_cast<double>(real.size())) < 0.06);
}

}  // namespace
}  // namespace disttrain::testing
