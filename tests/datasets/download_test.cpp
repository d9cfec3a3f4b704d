#include "data/cache.h"
#include "datasets/download/fetch.h"
#include "tests/support/arrow_files.h"
#include "tests/support/check.h"
#include "tests/support/jobs.h"
#include "tests/support/process.h"
#include "tests/support/web_server.h"

namespace disttrain::testing {
namespace {

#ifdef DISTTRAIN_DOWNLOAD

// One member of a tar file. Its kind is '0' for a file, and '2' for a symbolic link.
std::string member(const std::string& name, const std::string& content, char kind = '0') {
  std::string header(512, '\0');
  const auto put = [&](size_t at, const std::string& text) {
    header.replace(at, text.size(), text);
  };
  put(0, name);
  put(100, "0000644");
  put(124, fmt::format("{:011o}", content.size()));
  put(148, std::string(8, ' ') + kind + (kind == '2' ? "elsewhere" : ""));
  put(257, "ustar");
  put(263, "00");
  int sum = 0;
  for (const char c : header) sum += c;
  put(148, fmt::format("{:06o}", sum) + '\0');
  return header + content + std::string(round_up(std::ssize(content), 512) - content.size(), '\0');
}

struct Site : TempFolder {
  RemoteFile publish(const std::string& members) const {
    write_compressed(*this / "set.tar.gz", members + std::string(1024, '\0'), "gzip");
    return {server.url() + "/set.tar.gz", sha256_of(*this / "set.tar.gz")};
  }

  WebServer server{path()};
};

TEST_CASE("download: many callers fetch and unpack once") {
  const Site site;
  const TempFolder home;
  const RemoteFile file =
      site.publish(member("set/a.txt", "first") + member("set/in/b.txt", "second"));
  CHECK(sha256_of(home.write("abc", "abc")) ==
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  {
    std::vector<std::jthread> callers;
    for (int count = 0; count < 4; ++count)
      callers.emplace_back([&] { fetch({file}, home / "set"); });
  }
  CHECK(site.server.requests() == 1);
  CHECK(read_file(home / "set/set/in/b.txt") == "second");
}

TEST_CASE("download: a wrong or missing file leaves nothing and says where to put the right one") {
  Site site;
  const TempFolder home;
  const RemoteFile file = site.publish(member("a.txt", "first"));
  const auto fails = [&](const RemoteFile& wanted, const char* cause) {
    CHECK_THROWS_WITH(fetch({wanted}, home.path()), doctest::Contains(cause));
    CHECK_THROWS_WITH(fetch({wanted}, home.path()),
                      doctest::Contains(("put it at " + (home / wanted.name()).string()).c_str()));
    CHECK_FALSE(fs::exists(home / wanted.name()));
  };
  fails({file.url, std::string(64, '0')}, "wrong checksum");
  fails({file.url + "x", file.sha256}, "404");
  site.server.stop();
  fails(file, "connect");

  home.write("set.tar.gz", "half of it");
  check_contains(refusal([&] { fetch({file}, home.path()); }), "is not the published file");
  home.write("set.tar.gz", read_file(site / "set.tar.gz"));
  fetch({file}, home.path());
  CHECK(read_file(home / "a.txt") == "first");
}

TEST_CASE("download: an archive cannot write outside its folder") {
  const Site site;
  for (int kind = 0; kind < 3; ++kind) {
    const TempFolder home;
    const std::string members = kind == 0   ? member("in/../../out", "x")
                                : kind == 1 ? member(home / "out", "x")
                                            : member("link", "", '2');
    check_contains(refusal([&] { fetch({site.publish(members)}, home / "set"); }),
                   "is a link, or lies outside");
    CHECK_FALSE(fs::exists(home / "out"));
  }
}

TEST_CASE("download: a known name trains from a mirror and then offline") {
  const fs::path adult = real_data("adult");
  if (adult.empty()) return;
  WebServer mirror(adult.parent_path());
  ::setenv("DISTTRAIN_MIRROR", mirror.url().c_str(), 1);
  const Project project(R"({"model": "mlp", "dataset": "adult", "max_steps": 5})");
  project.train("run");
  CHECK(mirror.requests() == 2);
  CHECK(read_json(project / "run/config.json")["dataset"]["path"].is_null());
  mirror.stop();
  project.resume("run", {"max_steps=9"});
  const Outcome offline = project.call(Project::train_words("other", {"dataset=ml-100k"}));
  ::unsetenv("DISTTRAIN_MIRROR");
  check_contains(offline.err,
                 "put it at " + (cache_folder() / "downloads/ml-100k/ml-100k.zip").string());
}

#endif

}  // namespace
}  // namespace disttrain::testing
