#include "datasets/catalogue.h"

namespace disttrain {

const Catalogue<Reader>& readers() {
  static const Catalogue<Reader> catalogue{
      {{"ratings", "Users' events on items: MovieLens files, or the NCF paper's split."},
       make_ratings_reader},
      {{"graph", "One graph with node features and classes, in OGB's or LINQS's layout."},
       make_graph_reader},
      {{"idx", "Images in MNIST's IDX files."}, make_idx_reader},
      {{"synthetic", "Generated, learnable data for every model."}, make_synthetic_reader},
  };
  return catalogue;
}

}  // namespace disttrain
