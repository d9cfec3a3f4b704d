#include "datasets/download/known.h"

#include "datasets/catalogue.h"

namespace disttrain {

const std::vector<KnownData>& known_data() {
  // clang-format off
  static const std::vector<KnownData> known{
    {{"mnist", "MNIST's handwritten digits (LeCun et al.), read as `idx`."},
     make_idx_reader, "",
     {{"https://storage.googleapis.com/cvdf-datasets/mnist/train-images-idx3-ubyte.gz",
       "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"},
      {"https://storage.googleapis.com/cvdf-datasets/mnist/train-labels-idx1-ubyte.gz",
       "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"},
      {"https://storage.googleapis.com/cvdf-datasets/mnist/t10k-images-idx3-ubyte.gz",
       "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"},
      {"https://storage.googleapis.com/cvdf-datasets/mnist/t10k-labels-idx1-ubyte.gz",
       "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"}}},
    {{"fashion-mnist", "Fashion-MNIST (Xiao et al.), read as `idx`.", {"fashion_mnist"}},
     make_idx_reader, "",
     {{"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/train-images-idx3-ubyte.gz",
       "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"},
      {"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/train-labels-idx1-ubyte.gz",
       "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"},
      {"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/t10k-images-idx3-ubyte.gz",
       "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"},
      {"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/t10k-labels-idx1-ubyte.gz",
       "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"}}},
    {{"cifar-10", "CIFAR-10 (Krizhevsky), read as `cifar`.", {"cifar10"}},
     make_cifar_reader, "cifar-10-batches-bin",
     {{"https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
       "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"}}},
    {{"cifar-100", "CIFAR-100 (Krizhevsky), read as `cifar`.", {"cifar100"}},
     make_cifar_reader, "cifar-100-binary",
     {{"https://www.cs.toronto.edu/~kriz/cifar-100-binary.tar.gz",
       "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec"}}},
    {{"ml-100k", "MovieLens 100K (GroupLens), read as `ratings`."},
     make_ratings_reader, "ml-100k",
     {{"https://files.grouplens.org/datasets/movielens/ml-100k.zip",
       "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229"}}},
    {{"ml-1m", "MovieLens 1M (GroupLens), read as `ratings`."},
     make_ratings_reader, "ml-1m",
     {{"https://files.grouplens.org/datasets/movielens/ml-1m.zip",
       "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20"}}},
    {{"ml-20m", "MovieLens 20M (GroupLens), read as `ratings`."},
     make_ratings_reader, "ml-20m",
     {{"https://files.grouplens.org/datasets/movielens/ml-20m.zip",
       "96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3"}}},
    {{"ml-25m", "MovieLens 25M (GroupLens), read as `ratings`."},
     make_ratings_reader, "ml-25m",
     {{"https://files.grouplens.org/datasets/movielens/ml-25m.zip",
       "8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa"}}},
    {{"imdb", "IMDB's film reviews (Maas et al.), read as `text`.", {"aclImdb"}},
     make_text_reader, "aclImdb",
     {{"https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
       "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe"}}},
    {{"cora", "Cora's citations (Sen et al.), read as `graph`."},
     make_graph_reader, "cora",
     {{"https://linqs-data.soe.ucsc.edu/public/lbc/cora.tgz",
       "0d4ed463d1627bb7f3e8420effe8f5545fd492ae8f88dab44ce86cee7b26d7e8"}}},
    {{"ogbn-arxiv", "arXiv's citations (Open Graph Benchmark), read as `graph`."},
     make_graph_reader, "arxiv",
     {{"https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip",
       "49f85c801589ecdcc52cfaca99693aaea7b8af16a9ac3f41dd85a5f3193fe276"}}},
    {{"adult", "Census incomes (Becker and Kohavi) as published: a preset of `table`."},
     make_adult_reader, "",
     {{"https://archive.ics.uci.edu/ml/machine-learning-databases/adult/adult.data",
       "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d"},
      {"https://archive.ics.uci.edu/ml/machine-learning-databases/adult/adult.test",
       "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05"}}},
  };
  // clang-format on
  return known;
}

}  // namespace disttrain
