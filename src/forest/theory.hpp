#pragma once

#include <array>
#include <cmath>
#include <numbers>

/// The continuum optimum in d dimensions. A stand of n sites is best a diamond, since a diagonal break takes
/// the fewest sites for its extent. Its half of those is c n^((d-1)/d). With a chance p at each site, the
/// loss for each is c n^(-1/d) + n p, which is least at n = (c / (d p))^(d/(d+1)).
namespace equipart::theory {

/// c. Octahedra do not fill space, so in 3D it is a lower bound.
inline double shape_factor(int dimension) {
  return std::array{1.0, std::numbers::sqrt2, std::cbrt(4.5)}[dimension - 1];
}

/// Each stand holds an equal sum of p to this power.
inline double mass_exponent(int dimension) { return dimension / (dimension + 1.0); }

inline double stand_size(int dimension, double chance) {
  return std::pow(shape_factor(dimension) / (dimension * chance), mass_exponent(dimension));
}

/// The share of the sites that are breaks, where that is small.
inline double break_density(int dimension, double chance) {
  return shape_factor(dimension) * std::pow(stand_size(dimension, chance), -1.0 / dimension);
}

/// The sites of a diagonal break across a cube of n sites.
inline double cross_section(int dimension, double size) {
  return std::pow(size, 1 - 1.0 / dimension) / std::sqrt(dimension);
}

}  // namespace equipart::theory
