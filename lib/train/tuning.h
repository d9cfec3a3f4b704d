#pragma once

#include "data/arrays.h"
#include "graph/graph.h"
#include "train/settings.h"

// From names and patterns in the config to a model's parameters and classes.
namespace disttrain {

void tune_parameters(const Settings& settings, Graph& graph);

// By class; none if all are 1.
std::vector<float> weigh_classes(const LossSettings& loss, const Signature& signature,
                                 const Arrays& data);

}  // namespace disttrain
