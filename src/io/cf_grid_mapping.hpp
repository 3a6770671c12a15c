#pragma once

#include <array>

#include "io/array_file.hpp"

// Coordinate systems as the grid mappings of the CF conventions (section 5.6 and appendix F). A `crs` is WKT.

namespace equipart {

/// The system that the attributes of `mapping` describe for `variable`. Throws InputError if they name a
/// mapping that cannot be interpreted.
std::string read_cf_crs(const std::filesystem::path& path, const ArrayVariable& variable,
                        const ArrayVariable& mapping);

/// What converts coordinates in `units`, such as "km", to the unit of a projected system. Otherwise 1.
double get_factor_to_crs_unit(const std::string& units, const std::string& crs);

struct CfGridMapping {
  std::string name;  ///< the grid_mapping_name; empty if CF has none for this projection
  std::map<std::string, std::vector<double>> parameters{};
  std::array<std::string, 2> standard_names{}, units{};  ///< of x and y
};

CfGridMapping describe_cf_grid_mapping(const std::string& crs);

}  // namespace equipart
