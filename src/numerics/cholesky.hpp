#pragma once

#include <vector>

namespace equipart {

/// Solves A x = b for a small symmetric matrix A, stored by rows, that is positive semidefinite with a
/// positive diagonal. Along a direction in which A is singular, x is large but finite.
std::vector<double> solve_semidefinite(std::vector<double> matrix, std::vector<double> right_side);

}  // namespace equipart
