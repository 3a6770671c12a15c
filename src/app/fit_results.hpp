#pragma once

#include "app/fit_table.hpp"
#include "app/results.hpp"
#include "equipart/learning/path.hpp"

// All are collective.

namespace equipart {

/// The figures, and coefficients.csv. It says which features are constant or collinear.
void add_fit(const Run& run, Results& results, const SampleTable& table, const FitOptions& options,
             const LinearFit& fit);

/// path.csv, path_coefficients.csv and path.png.
void add_path(const Run& run, Results& results, const SampleNames& names, const RegularisationPath& path);

/// predictions.csv, and how good they are if the table has targets.
void add_predictions(Results& results, const SampleTable& table, FitLoss loss, const LinearModel& model);

/// A label as a cell of a CSV file. One that is a number stays a number.
std::string label_cell(const std::string& label);

}  // namespace equipart
