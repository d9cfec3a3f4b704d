#pragma once

#include <memory>

#include "data/reader.h"

namespace disttrain {

const Catalogue<Reader>& readers();

std::unique_ptr<Reader> make_graph_reader();
std::unique_ptr<Reader> make_idx_reader();
std::unique_ptr<Reader> make_ratings_reader();
std::unique_ptr<Reader> make_synthetic_reader();

}  // namespace disttrain
