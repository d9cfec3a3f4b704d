#include "tests/support/arrow_files.h"
#include "tests/support/process.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

// The same rows in any form. The fields: 0 and 1 the price's whole part and cents, 2 the town, 3 a
// count that is sometimes missing, 4 to 6 year, month and day, 7 and 8 tags, 9 the label, and 10
// the month's name.
std::string rows(const std::string& pattern, int first = 0, int end = 60, const char* none = "") {
  const std::array towns{"Oslo", "São Paulo", "Rome"};
  const std::array months{"Jan", "Feb", "Mar"};
  std::string text;
  for (int i = first; i < end; ++i) {
    text += fmt::format(fmt::runtime(pattern), 100 + i * 7 % 23, 11 + i * 13 % 80, towns.at(i % 3),
                        i % 5 == 0 ? none : std::to_string(i % 7), 2024, 1 + i % 3, 1 + i * 5 % 28,
                        i % 4, 4 + i % 3, i * i % 7 < 2 ? "yes" : "no", months.at(i % 3));
  }
  return text;
}

constexpr const char* clean_header = "price,town,count,day,tags,label\n";
constexpr const char* clean_row = "{0}.{1},{2},{3},{4}-{5:02}-{6:02},{7}|{8},{9}\n";

class Forms {
 public:
  Forms() { project_.write("clean.csv", clean_header + rows(clean_row)); }

  const Project& folder() const { return project_; }

  void check_path(const std::string& path, const Words& overrides = {}) {
    CAPTURE(path);
    if (expected_.empty()) expected_ = project_.train("clean");
    Words all = overrides;
    all.push_back("dataset.path=" + path);
    CHECK((project_.train(std::to_string(++runs_), all) == expected_));
  }

  void check(const std::string& name, const std::string& content, const Words& overrides = {}) {
    project_.write(name, content);
    check_path(name, overrides);
  }

 private:
  Project project_{
      R"({"model": {"type": "mlp", "hidden": [5]}, "epochs": 2, "cluster": {"workers": 1},
    "dataset": {"type": "table", "path": "clean.csv", "label": "label"}})"};
  Weights expected_;
  int runs_ = 0;
};

TEST_CASE("table forms: separators and line ends and padding give the clean file's weights") {
  Forms forms;
  const std::string body = rows(clean_row);
  forms.check("semicolons", "price;town;count;day;tags;label\n" +
                                rows("{0},{1};{2};{3};{6:02}.{5:02}.{4};{7}|{8};{9}\n"));
  forms.check("tabs", "price\ttown\tcount\tday\ttags\tlabel\n" +
                          rows("{0}.{1}\t{2}\t{3}\t{4}-{5:02}-{6:02}\t{7}|{8}\t{9}\n"));
  forms.check("crlf", "price,town,count,day,tags,label\r\n" +
                          rows("{0}.{1},{2},{3},{4}-{5:02}-{6:02},{7}|{8},{9}\r\n"));
  forms.check("cr", "price,town,count,day,tags,label\r" +
                        rows("{0}.{1},{2},{3},{4}-{5:02}-{6:02},{7}|{8},{9}\r"));
  forms.check("bom", "\xEF\xBB\xBF" + (clean_header + body.substr(0, body.size() - 1)));
  forms.check(
      "quoted newlines",
      "\"price\",town,count,day,tags,label,\"a\nnote\"\n" +
          rows("\"{0}.{1}\",\"{2}\",{3},{4}-{5:02}-{6:02},{7}|{8},{9},\"one,\n\"\"two\"\"\"\n"));
  forms.check("blank rows",
              "\n" + (clean_header + rows(clean_row + std::string("\n,,,,,\n  \n,,\n"))));
  forms.check("title", "Sales, first quarter\nExported,today,,,,\n\n" + (clean_header + body));
  forms.check("spaces",
              " price , town,count ,day,tags, label\n" +
                  rows(" {0}.{1} , \"{2}\" ,{3} , {4}-{5:02}-{6:02}, {7} | {8} ,{9}\u00A0\n"));
  forms.check("final separators",
              clean_header + rows("{0}.{1},{2},{3},{4}-{5:02}-{6:02},{7}|{8},{9},\n"));
  forms.check("joined files",
              clean_header + rows(clean_row, 0, 20) + clean_header + rows(clean_row, 20));
  forms.check("no header", body,
              {R"(dataset.columns=["price", "town", "count", "day", "tags", "label"])"});
}

TEST_CASE("table forms: other spellings and orders give the clean file's weights") {
  Forms forms;
  forms.check("case", "PRICE,Town,Count,DAY,Tags,Label\n" + rows(clean_row));
  forms.check("order", "label,tags,day,count,town,price\n" +
                           rows("{9},{7}|{8},{4}-{5:02}-{6:02},{3},{2},{0}.{1}\n"));
  forms.check("american", clean_header + rows("${0}.{1},{2},{3},{5}/{6}/24 12:00 AM,{7}|{8},{9}\n",
                                              0, 60, "N/A"));
  forms.check("named months",
              clean_header + rows("\"{0},{1} €\",{2},{3},\"{10} {6}, {4}\",\"[{7}, '{8}']\",{9}\n",
                                  0, 60, "null"));
  forms.check("pandas",
              "," + (clean_header +
                     rows("{0}{1},{0}.{1},{2},{3},{4}-{5:02}-{6:02}T01:00:00+01:00,{7}|{8},{9}\n",
                          0, 60, "nan")));
}

TEST_CASE("table forms: compressed and Parquet and many files give the clean file's weights") {
  Forms forms;
  const Project& folder = forms.folder();
  for (const char* codec : {"gzip", "zstd", "bz2", "lz4"}) {
    write_compressed(folder / codec, clean_header + rows(clean_row), codec);
    forms.check_path(codec);
  }
  // pzstd puts a skippable frame first.
  folder.write("pzstd", std::string("P*M\x18\4\0\0\0size", 12) + read_file(folder / "zstd"));
  forms.check_path("pzstd");
  const std::string json =
      R"({{"price": {0}.{1}, "town": "{2}", "count": {3}, "day": "{4}-{5:02}-{6:02}", "tags": [{7}, {8}], "label": "{9}"}})"
      "\n";
  write_parquet(folder / "t.parquet", rows(json, 0, 60, "null"));
  forms.check_path("t.parquet");

  folder.write("days/1.csv", clean_header + rows(clean_row, 0, 25));
  folder.write("days/2.csv", "label,tags,day,count,town,price\n" +
                                 rows("{9},{7}|{8},{6}/{5}/{4},{3},{2},{0}.{1}\n", 25, 40));
  write_parquet(folder / "days/3.parquet", rows(json, 40, 60, "null"));
  folder.write("days/_SUCCESS", "");
  folder.write("days/README.txt", "Three days.");
  forms.check_path("days");
  forms.check_path("days/[0-9].*");
}

TEST_CASE("table forms: a test file's columns are found by name") {
  const TableFolder folder(clean_header + rows(clean_row));
  folder.write("a.csv", clean_header + rows(clean_row, 60, 80));
  folder.write("b.csv", "LABEL;extra;tags;day;count;town;price\n" +
                            rows("{9};x;{7}|{8};{6}-{10}-24;{3};{2};{0},{1}\n", 60, 80));
  CHECK(folder.job(R"("test_path": "b.csv")").data.checksum ==
        folder.job(R"("test_path": "a.csv")").data.checksum);
  folder.write("c.csv", "label,price\nyes,1\n");
  check_contains(folder.fault(R"("test_path": "c.csv")"), "c.csv has no column");
}

TEST_CASE("table forms: folders give partition columns and parts") {
  const TableFolder folder("");
  for (const char* part :
       {"shop=a%20b/0.csv", "shop=c/0.csv", "shop=__HIVE_DEFAULT_PARTITION__/0.csv"}) {
    folder.write(fs::path("lake") / part, "x,label\n1,0\n2,1\n3,0\n");
  }
  CHECK(ids_of(folder.job(R"("validation": 0)", "lake"), "column.shop") == Words{"c", "a b"});

  folder.write("contest/my_train.csv", "x,label\n1,0\n2,1\n3,0\n");
  folder.write("contest/my_test.csv", "x,label\n1,0\n");
  folder.write("contest/submission.csv", "id,label\n1,0\n");
  const Job job = folder.job("", "contest");
  CHECK(job.train_size() == 3);
  CHECK(job.dataset->size(Split::test) == 1);
  check_contains(remarks_of(job), "submission.csv");
  folder.write("contest/my_test.csv", "x\n1\n");
  check_contains(remarks_of(folder.job("", "contest")), "so it is not scored");
  CHECK(folder.job("", "contest").dataset->size(Split::validation) == 1);
}

TEST_CASE("table forms: Parquet's structures and vectors are columns") {
  const TableFolder folder("");
  write_parquet(folder / "p", R"({"label": true, "at": {"x": 1, "y": 5}, "v": [0.5, 1.5]}
                                 {"label": false, "at": {"x": 2, "y": 3}, "v": [0.25, 2]})");
  const Job job = folder.job(R"("validation": 0)", "p");
  CHECK(ids_of(job, "features") == Words{"v_0", "v_1", "at.x", "at.y"});
  CHECK(ids_of(job, "class") == Words{"false", "true"});
  fs::resize_file(folder / "p", 200);
  check_contains(folder.fault("", "p"), "cannot read");
}

}  // namespace
TEST_CASE("table forms: Parquet with nested dictionaries and a row group without vectors") {
  const TableFolder folder(
      "tags,point_0,point_1,label\na,,,0\nb,,,1\na|b,,,0\na,0.5,1.5,1\nb,2.5,0.25,0\na,1.5,7.5,"
      "1\n");
  write_nested_parquet(folder / "t.parquet");
  const std::string options = R"("validation": 0, "multi_valued": ["tags"])";
  CHECK(folder.job(options, "t.parquet").data.checksum == folder.job(options).data.checksum);
}

}  // namespace disttrain::testing
