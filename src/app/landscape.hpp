#pragma once

#include "app/footprint.hpp"
#include "equipart/estimation/kernel.hpp"
#include "equipart/model/changing_density.hpp"
#include "equipart/space/grid.hpp"

namespace equipart {

/// A grid, where on the globe it lies, and the density on it.
struct Landscape {
  Grid grid;
  bool georeferenced = false;
  std::string crs{};  ///< as WKT; empty if unknown
  Field density{};    ///< integrates to 1
  double given_total =
      0;  ///< its integral before that scaling: the number of people, for a population raster
  std::optional<ChangingDensity> changing_density{};  ///< with time 0 at density.time, where `density` is
  std::optional<KernelEstimate> estimate{};           ///< if it comes from events; without its densities
};

/// What is known of a landscape before any of its values is read.
struct Outline {
  Geometry geometry;
  bool changes = false;  ///< whether the density does so within the run
  bool georeferenced = false;
};

/// Collective. Throws InputError, naming the key.
Outline read_outline(const Comm& comm, const Deck& deck, double duration);

/// Throws InputError, naming the key. A formula in t and these variables, with density.time for t.
Formula read_formula_at_start(const Deck& deck, std::string_view key, std::vector<std::string> variables);

/// Turns a raster's amounts in each cell into amounts in each unit of area, if density.kind says so.
void to_unit_area(const Deck& deck, Field& values);

/// Collective. Throws InputError, naming the key. A second density on the same grid, from a profile. A raster
/// holds what density.kind says, and no events where it has NoData.
Field read_other_density(const Deck& deck, std::string_view key, const Grid& grid);

/// Collective. Throws InputError, naming the key. Reads [grid] and [density]. A grid that would not fit in
/// memory is refused before anything is read. A time series must cover `duration` from density.time.
Landscape read_landscape(const Comm& comm, const Deck& deck, FootprintOf footprint, double duration = 0);

}  // namespace equipart
