#pragma once

#include <optional>

#include "equipart/learning/fit.hpp"

namespace equipart::learning {

/// Collective. Minimises the squared loss of a long and wide table without its Gram matrix. Newton's method
/// takes the Hessian from a sample of the rows, and the gradient from all, so a step costs one reading of
/// them. Gives nothing if the Gram matrix would be as quick, or the sample turns out not to stand for the
/// rest.
std::optional<LinearFit> fit_by_sketch(const Samples& samples, const FitOptions& options);

}  // namespace equipart::learning
