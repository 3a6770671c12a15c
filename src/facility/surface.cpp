#include "equipart/facility/surface.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace equipart::facility {

double Surface::diameter() const {
  return is_globe() ? std::numbers::pi * earth_radius
                    : std::sqrt(squared_gap(to_space(geometry_.lower), to_space(geometry_.upper)));
}

double Surface::longitude(double x) const {
  const auto [west, east] = graticule_.longitudes;
  return west + (east - west) * (x - geometry_.lower[0]) / (geometry_.upper[0] - geometry_.lower[0]);
}

double Surface::latitude(double y) const {
  const std::vector<double>& table = graticule_.latitudes;
  const auto steps = static_cast<double>(table.size() - 1);
  const double step = steps * (y - geometry_.lower[1]) / (geometry_.upper[1] - geometry_.lower[1]);
  const auto below = static_cast<int>(std::clamp(step, 0.0, steps - 1));
  return table[below] + (step - below) * (table[below + 1] - table[below]);
}

Place Surface::to_space(const Place& coordinates) const {
  Place place{};
  if (!is_globe()) {
    std::copy_n(coordinates.begin(), geometry_.dimension, place.begin());
    return place;
  }
  const double east = longitude(coordinates[0]), north = latitude(coordinates[1]);
  const double ring = earth_radius * std::cos(north);
  return {ring * std::cos(east), ring * std::sin(east), earth_radius * std::sin(north)};
}

Place Surface::to_coordinates(const Place& place) const {
  if (!is_globe()) return place;
  const auto [west, east] = graticule_.longitudes;
  const double from_middle =
      std::remainder(std::atan2(place[1], place[0]) - (west + east) / 2, 2 * std::numbers::pi);
  const double north = std::atan2(place[2], std::hypot(place[0], place[1]));
  const std::vector<double>& table = graticule_.latitudes;
  const auto above = std::upper_bound(table.begin() + 1, table.end() - 1, north);
  const double step = static_cast<double>(above - table.begin()) - (*above - north) / (*above - above[-1]);
  return {std::lerp(geometry_.lower[0], geometry_.upper[0], 0.5 + from_middle / (east - west)),
          std::lerp(geometry_.lower[1], geometry_.upper[1], step / static_cast<double>(table.size() - 1)), 0};
}

Place Surface::grounded(const Place& place) const {
  if (!is_globe()) return place;
  const double scale = earth_radius / std::sqrt(squared_gap(place, {}));
  if (!std::isfinite(scale)) return {0, 0, earth_radius};
  // Rounding must not push a facility off the point that it sits on.
  if (std::abs(scale - 1) < 1e-15) return place;
  return {scale * place[0], scale * place[1], scale * place[2]};
}

Place Surface::tangent(const Place& place, const Place& vector) const {
  if (!is_globe()) return vector;
  const double up =
      std::inner_product(place.begin(), place.end(), vector.begin(), 0.0) / (earth_radius * earth_radius);
  return {vector[0] - up * place[0], vector[1] - up * place[1], vector[2] - up * place[2]};
}

}  // namespace equipart::facility
