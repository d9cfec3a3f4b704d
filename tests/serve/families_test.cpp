#include <set>

#include "tests/support/pictures.h"
#include "tests/support/predictions.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

// User n has the items from n % 10 to n % 10 + 5.
struct Recommender : Project {
  Recommender()
      : Project(
            R"({"model": "ncf", "epochs": 2, "dataset": {"type": "ratings", "path": "events.csv", "validation": 0.5}})") {
    write("events.csv", rows_of("customer,sku,time", 240, [](int n) {
            return fmt::format("u{},i{},{}", n / 6, n / 6 % 10 + n % 6, n);
          }));
    train("run");
    fs::remove(*this / "events.csv");
  }
};

TEST_CASE("predict: top-k lists the best unseen items and popular ones for strangers") {
  const Recommender project;
  project.write("users.txt", "u3\nnobody\nu3\n");
  project.write("pairs.csv",
                rows_of("item,user", 15, [](int n) { return fmt::format("i{},u3", n); }));
  std::vector<Words> pairs = predictions(project, {"pairs.csv"});
  CHECK(pairs[0] == Words{"user", "item", "unknown", "prediction"});
  pairs.erase(pairs.begin() + 4, pairs.begin() + 10);  // the user's own, held-out ones included
  std::sort(pairs.begin() + 1, pairs.end(),
            [](const Words& a, const Words& b) { return std::stod(a[3]) > std::stod(b[3]); });

  const std::vector<Words> lists = predictions(project, {"users.txt", "--top-k", "4"});
  REQUIRE(lists.size() == 9);
  CHECK(lists[0] == Words{"user", "rank", "item", "score", "source"});
  for (int rank = 1; rank <= 4; ++rank) {
    CHECK(lists[rank][2] == pairs[rank][1]);
    CHECK(std::stod(lists[rank][3]) == doctest::Approx(std::stod(pairs[rank][3])));
    CHECK(lists[4 + rank] ==
          Words{"nobody", std::to_string(rank), fmt::format("i{}", 4 + rank), "", "popular"});
  }
  project.write("user.csv", "Customer\nu3\n");
  CHECK(predictions(project, {"user.csv", "--top-k", "100"}).size() == 1 + 15 - 6);
}

TEST_CASE("predict: a pair that the model cannot know is flagged") {
  const Recommender project;
  project.write("pairs.csv", "u1,i0\nx,i0\nu1,x\n");
  const std::vector<Words> lines = predictions(project, {"pairs.csv"});
  CHECK(lines[1][2].empty());
  CHECK(lines[2] == Words{"x", "i0", "user", ""});
  CHECK(lines[3] == Words{"u1", "x", "item", ""});
  const Json scores = evaluation(project, {"pairs.csv"});
  CHECK(scores["rows"] == 1);
  CHECK(scores["hr@10"] == 1);  // among 9 unseen items
}

TEST_CASE("predict: a run of format 1 that has no serving file") {
  const Project project("{}");
  fs::copy(DISTTRAIN_SOURCE "/tests/checkpoint/format-1", project / "run",
           fs::copy_options::recursive);
  project.write("users.txt", "0\n");
  CHECK(predictions(project, {"users.txt", "--top-k", "2"}).at(2).at(4) == "model");
}

TEST_CASE("predict: images of any size from a folder or a file") {
  const Project project(
      R"({"model": "linear", "epochs": 30, "optimizer": {"lr": 0.01}, "dataset": {"type": "images", "path": "photos"}})");
  for (int n = 0; n < 80; ++n) {
    project.write(fmt::format("photos/{}/{}/{}.png", n < 40 ? "train" : "test",
                              n % 2 == 0 ? "dark" : "light", n),
                  as_png(gradient({8, 8}, n % 2 * 150 + n)));
  }
  project.train("run");
  CHECK(evaluation(project, {"photos"})["loss"].get<double>() ==
        doctest::Approx(project.score("run", "test", "loss")));
  CHECK(evaluation(project, {"photos/test", "--by", "folder"})["groups"].size() == 2);
  fs::remove_all(project / "photos");
  project.write("new/a.jpg", as_jpeg(gradient({30, 20}, 5)));
  project.write("new/deeper/b.png", as_png(gradient({5, 9}, 220)));
  project.write("new/notes.txt", "stray");
  const std::vector<Words> lines = predictions(project, {"new"});
  REQUIRE(lines.size() == 3);
  CHECK(Words{lines[1][0], lines[1][1], lines[2][0], lines[2][1]} ==
        Words{"new/a.jpg", "dark", "new/deeper/b.png", "light"});
  CHECK(predictions(project, {"new/a.jpg"})[1][1] == "dark");
  project.write("new/c.png", "not a picture");
  check_refused(project, {"predict", "run", "new"}, "new/c.png");
}

TEST_CASE("predict: texts as files or as a table") {
  const Project project(
      R"({"model": "sentiment", "epochs": 40, "optimizer": {"lr": 0.01}, "dataset": {"type": "text", "path": "texts", "validation": 0}})");
  for (int n = 0; n < 40; ++n)
    project.write(fmt::format("texts/{}/{}.txt", n % 2 == 0 ? "neg" : "pos", n),
                  n % 2 == 0 ? "a dull film" : "a fine film");
  project.train("run");
  CHECK(evaluation(project, {"texts"})["accuracy"] == 1);
  project.write("new/1.txt", "Fine,\nreally");
  project.write("new/2.txt", "DULL");
  project.write("new.csv", "review\n\"Fine, really\"\nDULL\n\"\"\n");
  project.write("new/_SUCCESS", "");
  project.write("new/README.md", "Two films.");
  const std::vector<Words> files = predictions(project, {"new"});
  REQUIRE(files.size() == 3);
  const std::vector<Words> rows = predictions(project, {"new.csv"});
  REQUIRE(rows.size() == 4);
  CHECK(Words{files[1][0], files[1][1], files[2][1]} == Words{"new/1.txt", "pos", "neg"});
  CHECK(std::stod(files[1][2]) == doctest::Approx(std::stod(rows[1][1])));
}

TEST_CASE("predict: nodes by id in the graph as it is today") {
  const Project project(
      R"({"model": "gcn", "epochs": 40, "dataset": {"type": "graph", "path": ".", "split": "part"}})");
  const std::string nodes = rows_of("id,size,label,part", 60, [](int n) {
    return fmt::format("v{},{},c{},{}", n, n % 3 * 4 + n % 5, n % 3, n < 40 ? "train" : "test");
  });
  const std::string edges =
      rows_of("source,target", 57, [](int n) { return fmt::format("v{},v{}", n, n + 3); });
  project.write("nodes.csv", nodes);
  project.write("edges.csv", edges);
  project.train("run");
  project.write("asked.txt", rows_of("label,id", 20, [](int n) {
                  return fmt::format("c{},v{}", (59 - n) % 3, 59 - n);
                }));
  CHECK(evaluation(project, {"asked.txt"})["loss"].get<double>() ==
        doctest::Approx(project.score("run", "test", "loss")));

  project.write("ids.txt", "fresh\nv7\nfresh\n");
  check_refused(project, {"predict", "run", "ids.txt"}, "\"fresh\" is not a node");
  project.write("nodes.csv", nodes + "fresh,11,,\n");
  project.write("edges.csv", edges + "fresh,v2\n");
  const std::vector<Words> lines = predictions(project, {"ids.txt"});
  CHECK(Words{lines[1][0], lines[1][1], lines[2][0]} == Words{"fresh", "c2", "v7"});
  CHECK(lines[3] == lines[1]);
}

}  // namespace
TEST_CASE("predict: a header of ids is known however it is written") {
  const Recommender project;
  const auto second_line = [&](const std::string& content, Words more = {}) {
    more.insert(more.begin(), project.write("asked.csv", content));
    const Words line = predictions(project, more).at(1);
    return Words{line[0], line[1]};
  };
  CHECK(second_line(",user_id,item_id\n0,u3,i1\n") == Words{"u3", "i1"});
  CHECK(second_line("movieId,userId\ni1,u3\n") == Words{"u3", "i1"});
  CHECK(second_line(",user_id\n0,u3\n", {"--top-k", "1"}) == Words{"u3", "1"});
  CHECK(second_line("user\nAl Smith\nAl Jones\nBo Lee\n", {"--top-k", "1"}) ==
        Words{"Al Smith", "1"});
}

}  // namespace disttrain::testing
