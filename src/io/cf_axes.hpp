#pragma once

#include "equipart/space/field.hpp"
#include "io/array_file.hpp"

// The dimensions of a variable, interpreted as chapter 4 of the CF conventions specifies. These functions
// throw InputError.

namespace equipart {

struct CfAxis {
  enum class Role { x, y, z, time, unknown };

  std::string name;
  std::size_t size = 0;
  std::optional<ArrayVariable> coordinate{};
  Role role = Role::unknown;
  bool is_geographic = false;  ///< longitude or latitude, in degrees
};

/// One for each dimension of `variable`, slowest first. Refuses a curvilinear grid.
std::vector<CfAxis> identify_cf_axes(const ArrayFile& file, const ArrayVariable& variable);

/// The variable that an attribute of `referrer` names: in its own group, or else from the root.
std::optional<ArrayVariable> find_referenced_variable(const ArrayFile& file, const ArrayVariable& referrer,
                                                      const std::string& name);

/// The coordinates of a time axis, in the file's order.
std::vector<double> read_cf_times(const ArrayFile& file, const CfAxis& axis);

/// The outer edges of the first and the last cell, so `low` exceeds `high` if the axis descends. Refuses
/// coordinates that are not equally spaced.
Interval read_cf_edges(const ArrayFile& file, const CfAxis& axis);

}  // namespace equipart
