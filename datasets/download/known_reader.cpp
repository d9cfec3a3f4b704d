#include <cstdlib>

#include "core/environment.h"
#include "data/cache.h"
#include "datasets/download/known.h"

namespace disttrain {
namespace {

// The config keeps an empty path, so that it works on any machine.
class KnownReader : public Reader {
 public:
  explicit KnownReader(const KnownData& data) : data_(data), format_(data.make_reader()) {}

  void declare(Options& options) override {
    format_->declare(options);
    Option& path = options["path"];
    format_path_ = std::get<fs::path*>(path.target);
    path = {"path", "A copy that you have. By default it is downloaded, once.", &path_};
  }

  void check() const override { format_->check(); }
  void prefer(const DataRecipe& recipe) override { format_->prefer(recipe); }

  std::vector<fs::path> sources() const override {
    *format_path_ = path_.empty() ? fetched() : path_;
    return format_->sources();
  }

  void parse(ArrayWriter& arrays, const Arrays* earlier) const override {
    format_->parse(arrays, earlier);
  }
  std::unique_ptr<Dataset> open(const Arrays& arrays) const override {
    return format_->open(arrays);
  }
  std::unique_ptr<RawInput> open_raw(const RawRequest& request) const override {
    if (request.signature.is_graph) sources();
    return format_->open_raw(request);
  }
  Words options_of_open() const override { return format_->options_of_open(); }

 private:
  fs::path fetched() const {
    const fs::path folder = cache_folder() / "downloads" / data_.type.name;
    const std::string mirror = environment_variable("DISTTRAIN_MIRROR");
    fetch(data_.files, folder, mirror.empty() ? "" : fmt::format("{}/{}", mirror, data_.type.name));
    return folder / data_.folder;
  }

  const KnownData& data_;
  std::unique_ptr<Reader> format_;
  fs::path path_;
  fs::path* format_path_ = nullptr;
};

}  // namespace

std::unique_ptr<Reader> make_known_reader(const KnownData& data) {
  return std::make_unique<KnownReader>(data);
}

}  // namespace disttrain
