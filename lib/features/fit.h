#pragma once

#include "features/feature.h"
#include "features/options.h"
#include "features/training_rows.h"

namespace disttrain {

// Chooses and fits the features of all columns but the `taken` ones, says what they are, and adds
// them to the fitted arrays. A warm start keeps the earlier features, and extends their
// vocabularies. Their order depends on the columns' names, not on their places.
std::vector<Feature> fit_features(const TrainingRows& rows, const FeatureOptions& options,
                                  const Words& taken, ArrayWriter& arrays, const Arrays* earlier);

// The features that one column has in a role, fitted but for their vocabularies.
std::vector<Feature> fit_column(const TrainingRows& rows, const std::string& column, Role role,
                                const Transform& transform);

// Fills the vocabulary of a feature that has one, or extends that of a warm start.
void fit_vocabulary(const TrainingRows& rows, Feature& feature, const Arrays* earlier,
                    std::vector<Remark>& remarks);

}  // namespace disttrain
