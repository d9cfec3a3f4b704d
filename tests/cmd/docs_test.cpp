#include <regex>

#include "tests/support/process.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

fs::path source(const fs::path& name) { return DISTTRAIN_SOURCE / name; }

std::vector<fs::path> pages() {
  std::vector<fs::path> found{source("README.md"), source("CHANGELOG.md")};
  for (const auto& entry : fs::directory_iterator(source("docs"))) {
    if (entry.path().extension() == ".md") found.push_back(entry.path());
  }
  return found;
}

// The fenced blocks whose language begins with `language`.
Words blocks_of(const fs::path& page, const std::string& language) {
  const std::string text = read_file(page);
  Words blocks;
  for (size_t at = 0; (at = text.find("```" + language, at)) != std::string::npos;) {
    const size_t begin = text.find('\n', at) + 1;
    at = text.find("```", begin);
    blocks.push_back(text.substr(begin, at - begin));
  }
  return blocks;
}

// Each match's first group.
Words matches_in(const std::string& text, const std::regex& pattern) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, 1),
          std::sregex_token_iterator()};
}

// The files and runs that the manual's examples name.
struct Examples : Project {
  Examples() : Project("") {
    const std::string customers = rows_of("id,region,spend,churned", 60, [](int i) {
      return fmt::format("c{},r{},{},{}", i, i % 3, i % 7, i % 2);
    });
    for (const char* name :
         {"customers.csv", "new.csv", "march.csv", "logs/monday/a.csv", "logs/tuesday/a.csv"})
      write(name, customers);
    write("users.csv", "user\nu1\n");
    write("events.csv",
          rows_of("user,item", 200, [](int i) { return fmt::format("u{},{}", i % 9, i % 101); }));
    for (const char* name : {"ncf.json", "job.json"})
      write(
          name,
          R"({"model": "ncf", "dataset": {"type": "ratings", "path": "events.csv", "validation": 0.5}, "epochs": 2})");
    write(
        "daily.json",
        R"({"model": "mlp", "epochs": 2, "dataset": {"type": "table", "path": "logs/monday", "label": "churned", "ignore": "id"}})");
    write("cluster.json", blocks_of(source("docs/strategies.md"), "json").back());
    fs::create_directory_symlink(source("configs"), *this / "configs");
    shell(
        R"(disttrain train ncf.json --set output=runs/ncf && disttrain train daily.json --set output=runs/monday
             for run in churn a b resnet; do cp -r runs/monday runs/$run; done
             disttrain bench ncf.json --strategies allreduce --json bench.json)");
  }

  // With one task, a launcher changes nothing. Benchmarks are cut short.
  void shell(const std::string& lines) const {
    const std::string script = fmt::format(R"(set -e; cd "$1"; srun() {{ "$@"; }}
      disttrain() {{ [ "$1" != bench ] || set -- "$@" --steps 2 --repeats 1; "{}" "$@"; }}
      {})",
                                           DISTTRAIN_EXECUTABLE, lines);
    const Outcome outcome = Process({"-c", script, "sh", path()}, path(), {}, "/bin/sh").wait();
    CHECK_MESSAGE(outcome.status == 0, lines, outcome.err);
  }
};

TEST_CASE("docs: every block of disttrain's commands runs") {
  const Examples examples;
  int count = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& block : blocks_of(page, "sh")) {
      if (!block.starts_with("disttrain ") && !block.starts_with("srun disttrain ")) continue;
      examples.shell("cp -r runs kept");
      for (const std::string& output : matches_in(block, std::regex(R"(output=(\S+))")))
        fs::remove_all(examples / output);
      examples.shell(block);
      examples.shell("rm -r runs && mv kept runs");
      ++count;
    }
  }
  CHECK(count >= 12);
}

TEST_CASE("docs: every config or part of one is valid") {
  int count = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& block : blocks_of(page, "json")) {
      Json part = parse_json(block, page.string());
      if (part.contains("cores_per_host")) continue;  // `plan` reads it in the test above
      if (part.contains("layers")) part = {{"model", part}};
      Json config{{"model", "mlp"}, {"dataset", "synthetic"}};
      config.update(part);
      CHECK(refusal([&] { Settings::read(Document(config, page), catalogues()); }) ==
            std::string());
      ++count;
    }
  }
  CHECK(count >= 8);
}

TEST_CASE("docs: every link leads to a file and a heading") {
  const auto anchors_of = [](const fs::path& page) {
    Words anchors = matches_in(read_file(page), std::regex(R"(^#+ (.+)$)", std::regex::multiline));
    for (std::string& anchor : anchors) {
      anchor = std::regex_replace(anchor, std::regex(R"([^\w -])"), "");
      for (char& letter : anchor)
        letter = letter == ' ' ? '-' : static_cast<char>(std::tolower(letter));
    }
    return anchors;
  };
  for (const fs::path& page : pages()) {
    for (const std::string& link : matches_in(read_file(page), std::regex(R"(\]\(([^):]+)\))"))) {
      CAPTURE(page);
      CAPTURE(link);
      const size_t mark = link.find('#');
      const fs::path target = mark == 0 ? page : page.parent_path() / link.substr(0, mark);
      REQUIRE(fs::exists(target));
      if (mark != std::string::npos)
        CHECK(std::ranges::count(anchors_of(target), link.substr(mark + 1)) > 0);
    }
  }
}

}  // namespace
}  // namespace disttrain::testing
