#include "datasets/catalogue.h"

#include "datasets/download/known.h"

namespace disttrain {

const Catalogue<Reader>& readers() {
  static const Catalogue<Reader> catalogue = [] {
    Catalogue<Reader> formats{
        {{"table", "Rows with a label, in CSV, TSV or Parquet files."}, make_table_reader},
        {{"criteo", "Criteo's click logs as published: a preset of `table`."}, make_criteo_reader},
        {{"ratings",
          "Users' events on items: any table, MovieLens files, or the NCF paper's split."},
         make_ratings_reader},
        {{"graph", "One graph: tables of nodes and edges, or OGB's or LINQS's layout."},
         make_graph_reader},
        {{"images", "JPEG, PNG and GIF files in a folder for each class."}, make_images_reader},
        {{"idx", "Images in MNIST's IDX files."}, make_idx_reader},
        {{"cifar", "Images in CIFAR's binary batches."}, make_cifar_reader},
        {{"text", "Text files in a folder for each class, or a table of texts and labels."},
         make_text_reader},
        {{"synthetic", "Generated, learnable data for every model."}, make_synthetic_reader},
    };
    for (const KnownData& known : known_data()) {
      formats.push_back({known.type, [&known] { return make_known_reader(known); }});
    }
    return formats;
  }();
  return catalogue;
}

}  // namespace disttrain
