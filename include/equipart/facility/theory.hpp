#pragma once

#include <optional>
#include <span>

#include "equipart/space/field.hpp"

// Many facilities that minimise the mean of distance^m in N dimensions have the density S ~ p^(N / (N + m)).

namespace equipart::facility {

inline double ideal_exponent(int dimension, int power) { return 1.0 * dimension / (dimension + power); }

/// The mean of distance^m from the centre of the best known cell of unit volume: the segment, the regular
/// hexagon or the truncated octahedron.
[[nodiscard]] double cell_moment(int dimension, int power);

/// p^exponent, and 0 where p is.
[[nodiscard]] Field raised(const Field& density, double exponent);

/// Collective. The cost that k facilities approach as k grows, for a density that integrates to 1:
///
///     cell_moment  k^(-m/N)  (integral of p^a)^(1/a),   a = N / (N + m)
[[nodiscard]] double asymptotic_cost(const Field& density, int dimension, int power, std::size_t count);

struct Exponent {
  double value;
  double margin;  ///< half of the 95% interval
};

/// The slope of log(1 / area) against log(population / area), over the facilities that have both. Nothing if
/// they are under five, or their densities of population hardly differ.
[[nodiscard]] std::optional<Exponent> measured_exponent(std::span<const double> populations,
                                                        std::span<const double> areas);

}  // namespace equipart::facility
