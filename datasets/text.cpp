#include <algorithm>

#include "datasets/catalogue.h"
#include "datasets/class_folders.h"
#include "datasets/table_reader.h"
#include "datasets/usual_names.h"

namespace disttrain {
namespace {

// A table of which the model sees one column. A folder of files is such a table too.
class TextReader : public TableReader {
 public:
  void declare(Options& options) override {
    declare_rows(options);
    options["path"].help = "A folder with a folder of text files for each class, or a table.";
    options.add("text", column_,
                "A table's column of text. By default, one with a name such as text or review.");
    options.add("words", words_.max_size, "The size of the vocabulary. By default, 20,000.",
                {.min = 1, .max = 2e9});
    options.add("min_count", words_.min_count, "Rarer words count as unseen. By default, 2.",
                at_least_one);
    options.add("max_length", words_.max_length, "Keeps only the first this many words of a text.",
                at_least_one);
  }

  std::vector<TableFile> locate(const fs::path& path, const std::string& key,
                                std::vector<Remark>& remarks) const override {
    std::vector<Remark> own;
    const std::vector<ClassFolder> folders =
        column_.empty() ? find_class_folders(path, is_document, own) : std::vector<ClassFolder>();
    if (folders.empty() || folders[0].is_partition())
      return TableReader::locate(path, key, remarks);
    std::ranges::copy(own, std::back_inserter(remarks));
    std::vector<TableFile> files;
    for (const ClassFolder& folder : folders) files.push_back(as_table(folder));
    return files;
  }

  // Texts come as files or in a table, whichever way they came for training.
  std::unique_ptr<RawInput> open_raw(const RawRequest& request) const override {
    std::vector<TableFile> files;
    const bool names_column = !column_.empty() && !fs::is_directory(request.path);
    if (request.needs_labels()) {
      for (const ClassFolder& folder :
           held_out_folders(request.path, is_document, request.scratch.remarks()))
        files.push_back(as_table(folder));
    } else if (const auto found = files_under(request.path, is_document);
               !found.empty() && !names_column) {
      files.push_back({.path = request.path, .documents = found});
    }
    Table table = read_raw(files.empty() ? find_input(request) : files,
                           column_.empty() ? usual::text : Words{column_}, request);
    std::vector<Feature> features = load_features(request.fitted);
    if (!table.has(features[0].column))
      features[0].column = table.find("dataset.text", "", usual::text);
    const std::string label = raw_label(table, request);
    return open_raw_rows(std::move(table), std::move(features), label, request);
  }

 private:
  static TableFile as_table(const ClassFolder& folder) {
    return {folder.path, folder.split, {{"label", folder.name()}}, folder.files};
  }

  FeatureOptions features_of(const Table& table) const override {
    FeatureOptions options;
    options.text = {table.find("text", column_, usual::text)};
    options.ignore = {"*"};
    options.transforms.emplace_back(options.text[0], words_);
    return options;
  }

  std::string column_;
  Transform words_;
};

}  // namespace

std::unique_ptr<Reader> make_text_reader() { return std::make_unique<TextReader>(); }

}  // namespace disttrain
