#pragma once

#include "data/reader.h"

namespace disttrain {

const Catalogue<Reader>& readers();

std::unique_ptr<Reader> make_adult_reader();
std::unique_ptr<Reader> make_cifar_reader();
std::unique_ptr<Reader> make_criteo_reader();
std::unique_ptr<Reader> make_graph_reader();
std::unique_ptr<Reader> make_idx_reader();
std::unique_ptr<Reader> make_images_reader();
std::unique_ptr<Reader> make_ratings_reader();
std::unique_ptr<Reader> make_synthetic_reader();
std::unique_ptr<Reader> make_table_reader();
std::unique_ptr<Reader> make_text_reader();

}  // namespace disttrain
