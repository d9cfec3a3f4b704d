#include "tests/support/arrow_files.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

// Each file has three rows.
struct Folder : TableFolder {
  explicit Folder(const Words& names) : TableFolder("") {
    for (const std::string& name : names) write("d/" + name, "x,label\n1,0\n2,1\n3,0\n");
  }

  Shape sizes(const std::string& more = "", const std::string& given = "d") const {
    const Job made = job(R"("validation": 0)" + more, given);
    return {made.train_size(), made.dataset->size(Split::test)};
  }
};

TEST_CASE("table folders: a test file never trains") {
  CHECK(Folder({"customers.csv", "customers_test.csv"}).sizes() == Shape{3, 3});
  CHECK(Folder({"blood_test_1.csv", "blood_test_2.csv"}).sizes() == Shape{6, 0});

  const Folder linked({"a.csv"});
  fs::create_symlink(linked.write("blob", "x,label\n9,1\n"), linked / "d/b.csv");
  CHECK(linked.sizes(R"(, "test_path": "d/b.csv")", "d/*.csv") == Shape{3, 1});

  const TempFolder events;
  events.write("train.csv", "user,item\na,1\na,2\nb,1\nb,3\n");
  events.write("test.csv", "user,item\nc,4\nc,5\n");
  CHECK(ids_of(make_job(R"({"model": "ncf", "dataset": {"type": "ratings", "path": "."}})",
                        events.path()),
               "user") == Words{"a", "b"});
}

TEST_CASE("table folders: no file is passed over by mistake") {
  CHECK(Folder({"licensed.csv", "license.csv", "LICENSE", "LICENSE.txt"}).sizes() == Shape{6, 0});
  CHECK(Folder({"mode=train/0.csv", "mode=bus/0.csv"}).sizes() == Shape{6, 0});
  check_contains(Folder({"s=train/0.csv", "s=test/0.csv", "s=later/0.csv"}).fault("", "d"),
                 "s=later is none of them");
  check_contains(Folder({"1.csv", "2.csv.xz"}).fault("", "d"), "2.csv.xz: unpack it");
  check_contains(Folder({"1.csv", "_delta_log/0.json"}).fault("", "d"),
                 "deleted and replaced rows");
}

TEST_CASE("table folders: a cell that spells the label's name is no header") {
  const TableFolder folder("");
  folder.write("d/train.csv", "member,x,y\nY,1,0\nN,2,1\n");
  folder.write("d/test.csv", "member,x\nY,1\n");
  check_contains(remarks_of(folder.job(R"("validation": 0)", "d")), "so it is not scored");
}

TEST_CASE("table folders: Parquet's types say what its cells are") {
  const TableFolder folder("x,user_id,label\n\"12,345\",12345678901,0\n\"1,5\",7,1\n");
  write_parquet(folder / "p",
                R"({"x": 12.345, "user_id": 12345678901.0, "label": 0, "log": [{"a": 1}]}
                                 {"x": 1.5, "user_id": 7.0, "label": 1, "log": []})");
  const std::string options =
      R"("validation": 0, "decimal": ",", "transforms": {"user_id": {"min_count": 1}})";
  CHECK(folder.job(options, "p").data.checksum == folder.job(options).data.checksum);
  check_contains(remarks_of(folder.job(options, "p")),
                 R"(taken as empty, being neither numbers, text nor lists of them: "log")");
}

TEST_CASE("table folders: Parquet's decimals and bytes are the ids that a CSV has") {
  const TableFolder folder(
      "shop_id,id,blob,label\n0,abababab-abab-abab-abab-abababababab,x,no\n"
      "70,01010101-0101-0101-0101-010101010101,y,yes\n");
  write_warehouse_parquet(folder / "p");
  const std::string options =
      R"("validation": 0, "ignore": "blob", "transforms": {"*id": {"min_count": 1}})";
  CHECK(ids_of(folder.job(options, "p"), "column.shop_id") == Words{"0", "70"});
  CHECK(folder.job(options, "p").data.checksum == folder.job(options).data.checksum);
}

TEST_CASE("table: ids by their names and lists whose items hold commas") {
  const TableFolder folder(rows_of("videoId,amount_paid,genres,label", 8, [](int i) {
    return fmt::format(R"({0},{0},"['Action, Adventure', ""Noir"", Drama]",{1})", i % 3, i % 2);
  }));
  const Job job = folder.job(R"("validation": 0)");
  CHECK(ids_of(job, "features") == Words{"amount_paid"});
  CHECK(ids_of(job, "column.genres") == Words{"Noir", "Drama", "Action, Adventure"});
}

}  // namespace
}  // namespace disttrain::testing
