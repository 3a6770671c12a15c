#include "io/cf_axes.hpp"

#include <cfloat>
#include <climits>

#include "io/cf_decoder.hpp"
#include "io/text_fields.hpp"

namespace equipart {
namespace {

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> candidates) {
  return std::ranges::any_of(candidates, [&](std::string_view other) { return same_letters(word, other); });
}

std::optional<CfAxis::Role> find_geographic_role(const ArrayVariable& coordinate) {
  const std::string units = coordinate.get_text("units"),
                    standard_name = coordinate.get_text("standard_name");
  if (is_any_of(units, {"degrees_east", "degree_east", "degrees_E", "degree_E", "degreesE", "degreeE"}))
    return CfAxis::Role::x;
  if (is_any_of(units, {"degrees_north", "degree_north", "degrees_N", "degree_N", "degreesN", "degreeN"}))
    return CfAxis::Role::y;
  if (!units.empty() && !same_letters(units.substr(0, 3), "deg")) return std::nullopt;
  const std::string name = standard_name.empty() ? coordinate.get_name() : standard_name;
  if (is_any_of(name, {"lon", "long", "longitude", "grid_longitude"})) return CfAxis::Role::x;
  if (is_any_of(name, {"lat", "latitude", "grid_latitude"})) return CfAxis::Role::y;
  return std::nullopt;
}

CfAxis::Role get_role_by_name(std::string_view name) {
  using enum CfAxis::Role;
  if (is_any_of(name, {"x", "lon", "long", "longitude", "rlon", "easting", "projection_x_coordinate"}))
    return x;
  if (is_any_of(name, {"y", "lat", "latitude", "rlat", "northing", "projection_y_coordinate"})) return y;
  if (is_any_of(name, {"z", "depth", "height", "altitude", "level", "lev"})) return z;
  return is_any_of(name, {"t", "time", "times", "valid_time", "date", "year"}) ? time : unknown;
}

void assign_cf_role(CfAxis& axis) {
  using enum CfAxis::Role;
  if (const auto& coordinate = axis.coordinate) {
    const auto geographic = find_geographic_role(*coordinate);
    axis.is_geographic = geographic.has_value();
    axis.role = geographic.value_or(get_role_by_name(coordinate->get_text("axis")));
    if (axis.role == unknown && coordinate->get_text("units").contains(" since ")) axis.role = time;
    if (axis.role == unknown && !coordinate->get_text("positive").empty()) axis.role = z;
    if (axis.role == unknown) axis.role = get_role_by_name(coordinate->get_text("standard_name"));
  }
  if (axis.role == unknown) axis.role = get_role_by_name(axis.name);
}

bool can_index(const std::optional<ArrayVariable>& coordinate, std::size_t size) {
  return coordinate && coordinate->is_numeric && coordinate->dimensions.size() == 1 &&
         coordinate->dimensions[0].size == size;
}

/// Applies the attribute `coordinates` to the axes that have no coordinate variable.
void add_auxiliary_coordinates(const ArrayFile& file, const ArrayVariable& variable,
                               std::vector<CfAxis>& axes) {
  const std::string listed = variable.get_text("coordinates");
  std::vector<std::string_view> names;
  split_fields(listed, ' ', names);
  for (const std::string_view name : names) {
    const auto auxiliary = find_referenced_variable(file, variable, std::string(name));
    for (CfAxis& axis : axes) {
      if (!auxiliary || axis.coordinate || axis.name.empty() ||
          !std::ranges::contains(auxiliary->dimensions, axis.name, &ArrayVariable::Dimension::name))
        continue;
      if (auxiliary->dimensions.size() > 1 && find_geographic_role(*auxiliary)) {
        throw InputError(
            "its grid is curvilinear: the coordinate {} has {} dimensions; resample it with gdalwarp", name,
            auxiliary->dimensions.size());
      }
      CfAxis candidate{.name = std::string(name), .size = axis.size, .coordinate = auxiliary};
      assign_cf_role(candidate);
      if (can_index(auxiliary, axis.size) && candidate.role != CfAxis::Role::unknown)
        axis.coordinate = auxiliary, axis.name = name;
    }
  }
}

std::vector<double> read_coordinate_values(const ArrayFile& file, const ArrayVariable& variable) {
  std::vector<std::size_t> start(variable.dimensions.size()), count;
  double total = 1;
  for (const auto& dimension : variable.dimensions)
    total *= static_cast<double>(count.emplace_back(dimension.size));
  if (total == 0 || total > INT_MAX)
    throw InputError("its coordinate {} has {} values", variable.path, total);
  std::vector<double> values(static_cast<std::size_t>(total));
  file.read_slab(variable, start, count, values.data());
  // CF allows no missing coordinates, and a valid_range often contradicts longitudes that were shifted.
  ArrayVariable unlimited = variable;
  for (const char* name : {"valid_range", "valid_min", "valid_max", "_FillValue", "missing_value"})
    unlimited.numeric_attributes.erase(name);
  CfDecoder(unlimited).decode(values);
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    throw InputError("its coordinate {} has a missing or infinite value", variable.path);
  return values;
}

bool is_single_precision(const ArrayVariable& variable) {
  return !variable.is_integer && variable.element_bytes == sizeof(float);
}

/// Replaces each float by the shortest decimal that rounds to it: 2000.0999755859375 becomes 2000.1.
void restore_decimals(std::span<double> values) {
  for (double& value : values) {
    if (value != std::round(value))
      value = plain_number(fmt::format("{}", static_cast<float>(value))).value();
  }
}

/// centre(index) = first + index * step
struct UniformAxisFit {
  double first, step;

  double compute_max_residual(std::span<const double> centres) const {
    double residual = 0;
    for (double index = 0; const double centre : centres)
      residual = std::max(residual, std::abs(first + index++ * step - centre));
    return residual;
  }
  bool is_exact(std::span<const double> centres) const {
    return compute_max_residual(centres) <= 1e-7 * std::abs(step);
  }
};

UniformAxisFit fit_to_endpoints(std::span<const double> centres) {
  return {centres.front(), (centres.back() - centres.front()) / static_cast<double>(centres.size() - 1)};
}

UniformAxisFit fit_by_least_squares(std::span<const double> centres) {
  const auto count = static_cast<double>(centres.size());
  const double middle = (count - 1) / 2;
  double sum = 0, moment = 0;
  for (double index = 0; const double centre : centres) {
    sum += centre - centres.front();
    moment += (index++ - middle) * (centre - centres.front());
  }
  const double step = 12 * moment / (count * (count * count - 1));
  return {centres.front() + sum / count - middle * step, step};
}

/// From the variable that `bounds` names, and otherwise of width 1.
Interval read_single_cell_edges(const ArrayFile& file, const CfAxis& axis, double centre) {
  const auto bounds = find_referenced_variable(file, *axis.coordinate, axis.coordinate->get_text("bounds"));
  if (bounds) {
    const auto [low, high] = std::ranges::minmax(read_coordinate_values(file, *bounds));
    return {low, high};
  }
  return {centre - 0.5, centre + 0.5};
}

}  // namespace

std::optional<ArrayVariable> find_referenced_variable(const ArrayFile& file, const ArrayVariable& referrer,
                                                      const std::string& name) {
  if (name.empty()) return std::nullopt;
  auto sibling = file.find_variable(referrer.path.substr(0, referrer.path.rfind('/') + 1) + name);
  return sibling ? std::move(sibling) : file.find_variable(name);
}

std::vector<CfAxis> identify_cf_axes(const ArrayFile& file, const ArrayVariable& variable) {
  std::vector<CfAxis> axes;
  for (const auto& [name, size, coordinate_path] : variable.dimensions) {
    CfAxis& axis = axes.emplace_back(name, size);
    // A dataset `time` beside an HDF5 dataset without scales is the coordinate of its first axis.
    const bool may_be_time = name.empty() && axes.size() == 1 && variable.dimensions.size() > 1;
    if (!may_be_time && coordinate_path.empty()) continue;
    auto coordinate =
        may_be_time ? find_referenced_variable(file, variable, "time") : file.find_variable(coordinate_path);
    if (!can_index(coordinate, size)) continue;
    axis.name = coordinate->get_name();
    axis.coordinate = std::move(coordinate);
  }
  add_auxiliary_coordinates(file, variable, axes);
  std::ranges::for_each(axes, assign_cf_role);
  return axes;
}

std::vector<double> read_cf_times(const ArrayFile& file, const CfAxis& axis) {
  if (!axis.coordinate)
    throw InputError("its axis {} has no coordinates, so the times of its entries are unknown", axis.name);
  std::vector<double> times = read_coordinate_values(file, *axis.coordinate);
  if (is_single_precision(*axis.coordinate)) restore_decimals(times);
  return times;
}

Interval read_cf_edges(const ArrayFile& file, const CfAxis& axis) {
  std::vector<double> centres = read_coordinate_values(file, *axis.coordinate);
  if (centres.size() == 1) return read_single_cell_edges(file, axis, centres[0]);
  const double magnitude = std::max(std::abs(centres.front()), std::abs(centres.back()));
  const bool are_floats =
      std::ranges::all_of(centres, [](double value) { return value == static_cast<float>(value); });
  if (is_single_precision(*axis.coordinate) &&
      (centres.size() == 2 || !fit_to_endpoints(centres).is_exact(centres)))
    restore_decimals(centres);
  if (axis.is_geographic && axis.role == CfAxis::Role::x) {  // as in 350, 355, 0, 5
    for (std::size_t index = 1; index < centres.size(); ++index)
      centres[index] -= 360 * std::trunc((centres[index] - centres[index - 1]) / 270);
  }

  UniformAxisFit fit = fit_to_endpoints(centres);
  if (!fit.is_exact(centres)) fit = fit_by_least_squares(centres);
  const double rounding = are_floats ? std::min(2 * FLT_EPSILON * magnitude, 0.25 * std::abs(fit.step)) : 0;
  if (fit.step == 0 || fit.compute_max_residual(centres) > 0.01 * std::abs(fit.step) + rounding) {
    Interval steps{INFINITY, -INFINITY};
    for (std::size_t index = 1; index < centres.size(); ++index) {
      const double step = centres[index] - centres[index - 1];
      steps = {std::min(steps.low, step), std::max(steps.high, step)};
    }
    throw InputError("its axis {} is uneven: its steps range from {:g} to {:g}; resample it to equal steps{}",
                     axis.name, steps.low, steps.high,
                     axis.role == CfAxis::Role::z ? ", or select one level as the band" : "");
  }
  return {fit.first - fit.step / 2, fit.first + (static_cast<double>(centres.size()) - 0.5) * fit.step};
}

}  // namespace equipart
