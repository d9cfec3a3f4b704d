#include <cmath>

#include "serve/csv.h"
#include "tests/support/predictions.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

std::string row(int n) {
  return fmt::format("n{},{},{},{}|b,{},{}", n, n * 37 % 101, n % 3 == 0 ? "north" : "south", n % 4,
                     n * 37 % 101 > 50 ? "True" : "False", 1000 + 2 * (n * 37 % 101));
}

// Trained, with the training data gone.
struct Trained : Project {
  explicit Trained(const Words& overrides = {})
      : Project(
            R"({"model": "wide_deep", "epochs": 4, "optimizer": {"lr": 0.01}, "dataset": {"type": "table", "path": "train.csv",
          "test_path": "test.csv", "label": "Paid", "ignore": ["paid", "price"], "crosses": [["x", "side"]], "validation": 0.2}})") {
    write("train.csv", rows_of("name,x,side,tags,Paid,price", 400, row));
    write("test.csv",
          rows_of("name,x,side,tags,Paid,price", 60, [](int n) { return row(500 + n); }));
    Words all{R"(dataset.ignore="price")"};
    all.insert(all.end(), overrides.begin(), overrides.end());
    train("run", all);
    fs::remove(*this / "train.csv");
  }
};

TEST_CASE("predict: a table's rows get the probabilities that training scored") {
  const Trained project;
  const std::vector<Words> lines = predictions(project, {"test.csv", "--keep", "name,paid"});
  CHECK(lines[0] == Words{"name", "paid", "prediction", "probability_False", "probability_True"});
  REQUIRE(lines.size() == 61);
  double loss = 0;
  double right = 0;
  for (int n = 0; const Words& line : std::span(lines).subspan(1)) {
    CHECK(line[0] == fmt::format("n{}", 500 + n++));
    loss -= std::log(std::stod(line[line[1] == "True" ? 4 : 3])) / 60;
    right += line[1] == line[2] ? 1.0 / 60 : 0;
  }
  CHECK(loss == doctest::Approx(project.score("run", "test", "loss")));
  CHECK(right == doctest::Approx(project.score("run", "test", "accuracy")));
  CHECK(evaluation(project, {"test.csv"})["auc"] == project.score("run", "test", "auc"));
}

TEST_CASE("predict: regression is in the label's own units") {
  const Trained project({"dataset.label=price", R"(dataset.ignore="paid")", "epochs=20"});
  const std::vector<Words> lines = predictions(project, {"test.csv", "--keep", "price"});
  double squares = 0;
  for (const Words& line : std::span(lines).subspan(1))
    squares += std::pow(std::stod(line[0]) - std::stod(line[1]), 2) / 60;
  CHECK(std::sqrt(squares) == doctest::Approx(project.score("run", "test", "rmse")).epsilon(1e-3));
}

TEST_CASE("predict: any order of columns and unseen values and a row of gaps") {
  const Trained project;
  project.write("a.csv", "x,side,tags\n5,north,1|b\n,,\n90,west,new\n");
  project.write(
      "b.csv",
      "\xEF\xBB\xBFTAGS;Side;other;X\r\n1|b;north;1;5,0\r\n\r\n;;;\r\nnew;west;2;90\r\n\r\n");
  CHECK(predictions(project, {"a.csv"}).size() == 4);
  CHECK(predictions(project, {"a.csv"}) == predictions(project, {"b.csv"}));
  project.write("c.csv", "x,side,tags\n5,North,b\n");
  project.write("d.csv", "x,side,tags\n5,north,b\n");
  project.write("e.csv", "x,side,tags\n5,nowhere,b\n");
  CHECK(predictions(project, {"c.csv"}) == predictions(project, {"d.csv"}));
  CHECK(predictions(project, {"c.csv"}) != predictions(project, {"e.csv"}));
  check_contains(project.call({"predict", "run", "c.csv"}).err, R"("North" is read as "north")");
  project.write("none.csv", "x,side,tags\n");
  CHECK(predictions(project, {"none.csv"}).size() == 1);
}

TEST_CASE("predict: many blocks stay in order") {
  const Trained project;
  constexpr int count = 140'000;
  project.write("many.csv", rows_of("name,x,side,tags,paid,price", count, row));
  const std::vector<Words> lines = predictions(project, {"many.csv", "--keep", "name"});
  REQUIRE(lines.size() == count + 1);
  int wrong = 0;
  for (int n = 0; n < count; ++n) {
    const double twin = std::stod(lines[1 + n % (101 * 12)][2]);
    wrong += lines[1 + n][0] != fmt::format("n{}", n) ||
                     std::abs(std::stod(lines[1 + n][2]) - twin) > 1e-5
                 ? 1
                 : 0;
  }
  CHECK(wrong == 0);
}

TEST_CASE("predict: a fault is named and replaces nothing") {
  const Trained project;
  project.write("out.csv", "earlier");
  project.write("short.csv", "x,tags\n1,b\n");
  project.write("word.csv", "x,side,tags\n1,north,b\nten,north,b\n");
  check_refused(project, {"predict", "run", "short.csv", "-o", "out.csv"},
                R"(short.csv has no column "side")");
  check_refused(project, {"predict", "run", "word.csv", "-o", "out.csv"},
                "word.csv: line 3: column 1 (x)");
  check_refused(project, {"predict", "run", "absent.csv", "-o", "out.csv"}, "absent.csv");
  check_refused(project, {"predict", "run", "test.csv", "--keep", "nmae"}, R"(no column "nmae")");
  check_refused(project, {"predict", "run", "test.csv", "--top-k", "3"}, "for recommenders");
  check_refused(project, {"predict", "run", "test.csv", "-o", "./test.csv"}, "would replace");
  check_refused(project, {"export", "run", "-o", "run/model.safetensors"}, "would replace");
  CHECK(read_file(project / "out.csv") == "earlier");
}

TEST_CASE("predict: a preset's file may lack its label") {
  const Project project(
      R"({"model": "linear", "dataset": {"type": "table", "path": "t.csv", "columns": ["label", "a", "b"]}})");
  project.write("t.csv",
                rows_of("1,5,x", 50, [](int n) { return fmt::format("{},{},y", n % 2, n % 7); }));
  project.train("run");
  project.write("with.csv", "0,3,y\n1,4,x\n");
  project.write("without.csv", "3,y\n4,x\n");
  CHECK(predictions(project, {"without.csv"}).size() == 3);
  CHECK(predictions(project, {"with.csv"}) == predictions(project, {"without.csv"}));
}

TEST_CASE("predict: users' text stays text in a spreadsheet") {
  CHECK(csv_field("=1+1") == R"("'=1+1")");
  CHECK(csv_field("@A1") == R"("'@A1")");
  CHECK(csv_field("-2+3") == R"("'-2+3")");
  CHECK(csv_field("-inf") == R"("'-inf")");
  CHECK(csv_field("-2.5") == "-2.5");
  CHECK(csv_field("a;=1") == R"("a;=1")");
  CHECK(csv_field("say \"a,b\"\n") == "\"say \"\"a,b\"\"\n\"");
  const Trained project;
  project.write("a.csv", "=id,x,side,tags\n=cmd(),5,north,b\n");
  const std::vector<Words> lines = predictions(project, {"a.csv", "--keep", "=id"});
  CHECK(lines[0][0] == R"("'=id")");
  CHECK(lines[1][0] == R"x("'=cmd()")x");
}

TEST_CASE("eval: groups and the confusion add up to the whole") {
  const Trained project;
  const Json all = evaluation(project, {"test.csv", "--by", "Side"});
  REQUIRE(all["groups"].size() == 2);
  CHECK(all["groups"][0]["value"] == "south");
  double loss = 0;
  for (const Json& group : all["groups"])
    loss += group["loss"].get<double>() * group["rows"].get<double>() / 60;
  CHECK(loss == doctest::Approx(all["loss"].get<double>()));
  double right = 0;
  for (const Json& cell : all["confusion"])
    right += cell["true"] == cell["predicted"] ? cell["rows"].get<double>() : 0;
  CHECK(right / 60 == all["accuracy"]);
  project.write("odd.csv", "x,side,tags,paid\n1,north,b,maybe\n");
  check_refused(project, {"eval", "run", "odd.csv"},
                "line 2: column 4 (paid): \"maybe\" is not a class");
}

TEST_CASE("--checkpoint chooses the weights of each command") {
  const Trained project(
      {"checkpoint.every_steps=20", "checkpoint.keep=9", "checkpoint.best=true", "batch_size=16"});
  const Json summary = project.summary("run");
  CHECK(evaluation(project, {"test.csv", "--checkpoint", "best"})["step"] ==
        summary["best"]["step"]);
  CHECK(predictions(project, {"test.csv", "--checkpoint", "last"}) ==
        predictions(project, {"test.csv"}));
  CHECK(predictions(project, {"test.csv", "--checkpoint", "20"}) !=
        predictions(project, {"test.csv"}));
  const Trained shorter({"max_steps=20", "batch_size=16"});
  REQUIRE(project.call({"export", "run", "--checkpoint", "20", "-o", "20.safetensors"}).status ==
          0);
  CHECK((read_file(project / "20.safetensors") == read_file(shorter / "run/model.safetensors")));
  check_refused(project, {"predict", "run", "test.csv", "--checkpoint", "21"},
                "Choices: best, last, 20, 40");
}

}  // namespace
TEST_CASE("eval: a folder of parts gives its test part alone") {
  const Trained project;
  project.write("parts/train.csv", rows_of("name,x,side,tags,Paid,price", 9, row));
  fs::copy(project / "test.csv", project / "parts");
  CHECK(evaluation(project, {"parts"})["rows"] == 60);
}

}  // namespace disttrain::testing
