#pragma once

#include "app/infer_inputs.hpp"
#include "app/results.hpp"

namespace equipart {

struct Findings {
  std::vector<Field> predictions;  ///< of each candidate
  std::vector<Match> matches;      ///< best first
  std::vector<double> exponents;   ///< of each density
};

// Both are collective.

/// Adds the verdict, the ranking, and the fields of the best candidate.
void add_findings(Results& results, const Inquiry& inquiry, const Findings& findings);

/// Draws the observation in the coordinates that equalise the resource of each of the best candidates.
void draw_diffused(Results& results, const Inquiry& inquiry, const Findings& findings,
                   const Progress& progress);

}  // namespace equipart
