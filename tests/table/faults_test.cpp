#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

std::string fault(const std::string& content, const std::string& options = "") {
  return TableFolder(content).fault(options);
}

std::string numbers(int count) {
  return rows_of("x,label", count, [](int i) { return fmt::format("{}.5,{}", i, i % 2); });
}

TEST_CASE("table faults: each is named with its file and line and column") {
  check_contains(fault(numbers(30) + "\n12 kg,1\n"),
                 R"(t.csv: line 33: column 1 (x): "12 kg" is not a number, though most)");
  CHECK(fault(numbers(30) + "lost,1\n", R"("missing": "lost")").empty());
  check_contains(fault(numbers(30) + "1,0,7\n"), "t.csv: line 32: expected 2 fields, but found 3");
  check_contains(fault(numbers(30) + "1,\"0\n2,1\n"),
                 "line 32: a quote opens here and never closes");
  check_contains(fault(numbers(30) + "caf\xE9,1\n"), R"(line 32: "caf\xe9,1" is not UTF-8)");
  check_contains(fault("x,label\n1,Yes\n2,no\n3,yes\n"),
                 R"(line 4: column 2 (label): "yes" looks like the class "Yes")");
  check_contains(fault(numbers(30) + "1,maybe\n", R"("validation": 0)"),
                 R"(line 32: column 2 (label): "maybe" is not a number)");
  check_contains(fault("x,X ,label\n1,2,0\n"), "columns 1 and 2 are both named");
  check_contains(fault("1,2,0\n3,4,1\n"), "has no header");
  check_contains(fault("x,outcome\n1,0\n"), "dataset.label: name this column");
  check_contains(fault("x,outcome\n1,0\n", R"("label": "outcom")"), R"(Did you mean "outcome"?)");
  check_contains(fault(numbers(9), R"("ignore": "z*")"),
                 "dataset.ignore: \"z*\" is none of the feature columns");
  check_contains(fault(numbers(9), R"("transforms": {"*": {"hash": 9}})"),
                 "its options are for categorical columns");
  check_contains(fault("x,label\n1,1\n2,1\n"), "has the same label");
  check_contains(fault("x,label\n"), "no row with a label");
  check_contains(fault(""), "is empty");
  check_contains(fault("PK\3\4"), "save it as CSV");
}

TEST_CASE("table faults: what could be read in two ways is asked about") {
  const std::string commas = "x;label\n1,234;0\n2,500;1\n7,125;1\n";
  check_contains(fault(commas, R"("validation": 0)"),
                 R"(line 2: column 1 (x): "1,234" could be 1234 or 1.234: set dataset.decimal)");
  CHECK(fault(commas, R"("decimal": ",")").empty());
  CHECK(fault(commas + "0,5;0\n").empty());
  const std::string dates = "x,label\n01/02/2024,0\n03/04/2024,1\n05/04/2024,1\n";
  check_contains(fault(dates, R"("validation": 0)"),
                 R"(line 2: column 1 (x): "01/02/2024" could have the day or the month first)");
  CHECK(fault(dates, R"("date_order": "day_first")").empty());
}

TEST_CASE("table faults: no row is left out and no number becomes a category in silence") {
  const Job job = TableFolder(numbers(30) + "7,\n8,NA\n").job();
  check_contains(remarks_of(job), "warning: left out 2 rows with no label. The first is at");
  check_contains(remarks_of(job), "line 32: column 2");
  check_contains(remarks_of(TableFolder("c,label\nOslo,0\noslo.,1\n").job(R"("validation": 0)")),
                 R"(warning: c has both "Oslo" and "oslo.")");
  const Job few = TableFolder("kids,label\n0,0\n1,1\n2,0\n3+,1\n1,0\n").job(R"("validation": 0)");
  check_contains(
      remarks_of(few),
      R"(line 5: column 1 (kids): "3+" is not a number, so the column is taken as categories)");
}

TEST_CASE("table faults: input past a limit is refused") {
  check_contains(fault("x,label\n1,0\n" + std::string(21'000'000, 'a') + ",1\n"),
                 "line 3: the row is longer than the limit of 16 MB");
  check_contains(fault(std::string(17'000'000, 'a')), "longer than the limit of 16 MB");
  std::string wide = "label";
  for (int column = 0; column < 100'000; ++column) wide += fmt::format(",c{}", column);
  check_contains(fault(wide + "\n"), "has 100,001 columns, and the limit is 100,000");
}

TEST_CASE("table: rows and their lines are right across chunks and blocks") {
  constexpr int count = 300'000;
  const auto file = [](const char* pattern) {
    return rows_of("x,kind,label,note", count, [=](int i) {
      return fmt::format(fmt::runtime(pattern), i % 1009, i % 13, i % 2);
    });
  };
  const std::string options = R"("ignore": "note")";
  const std::string untidy = file("{},k{},{},\"first\r\nsecond, third\"\r\n,\r");
  const Job job = TableFolder(untidy).job(options);
  CHECK(job.train_size() == count * 9 / 10);
  CHECK(job.data.checksum == TableFolder(file("{},k{},{},")).job(options).data.checksum);
  check_contains(fault(untidy + "oops,k1,1,\n", options + R"(, "validation": 0)"),
                 fmt::format("line {}: column 1", 3 * count + 2));
  check_contains(fault(untidy + "1,2\n", options),
                 fmt::format("line {}: expected 4", 3 * count + 2));
}

}  // namespace
TEST_CASE("table faults: stray quotes do not merge the rows of a tab-separated file") {
  const std::string content = "note\tlabel\nfine\t1\n\"Great start\t1\nbad\t0\na 5\" screen\t0\n";
  check_contains(fault(content), "line 3: a quote opens here and takes in the rows below");
  CHECK(TableFolder(content)
            .job(R"("quotes": false, "validation": 0, "text": "note")")
            .train_size() == 4);
  CHECK(TableFolder("note\tlabel\n\"two\nlines\"\t1\nbad\t0\n")
            .job(R"("validation": 0)")
            .train_size() == 2);
}

TEST_CASE("table faults: a word that fills much of a column does not make it categories") {
  const std::string prices = rows_of("price,label", 60, [](int i) {
    return fmt::format("{},{}", i % 3 == 0 ? std::to_string(i) : "unknown", i % 2);
  });
  check_contains(fault(prices), R"("unknown" is not a number)");
}

TEST_CASE("table faults: NA among codes is asked about and a held-out typo is no class") {
  const TableFolder regions("x,label\n1,EU\n2,NA\n3,AP\n");
  check_contains(regions.fault(), R"("NA" could be a class or no label)");
  CHECK(ids_of(regions.job(R"("not_missing": "NA", "validation": 0)"), "class").size() == 3);
  CHECK(regions.job(R"("missing": "NA", "validation": 0)").train_size() == 2);

  const TableFolder answers("x,label\n1,yes\n2,no\n");
  answers.write("v.csv", "x,label\n1,ye\n");
  check_contains(answers.fault(R"("validation": "v.csv")"), "is neither of the two classes");
}

}  // namespace disttrain::testing
