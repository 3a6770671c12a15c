#pragma once

#include <span>
#include <string_view>

#include "equipart/space/block.hpp"
#include "equipart/space/field.hpp"
#include "equipart/space/partition.hpp"

namespace equipart {

/// The ratio of true to projected area, on a lattice whose outer nodes are the centres of the outer cells.
struct AreaScales {
  std::array<int, 2> node_counts{};
  std::vector<double> values{};  ///< as [y][x]; empty if the projection preserves area
};

/// A box in 1, 2 or 3 dimensions, cut into equal cells.
struct Geometry {
  static constexpr int longest_axis = 1 << 30;

  int dimension = 1;
  Triple cells{1, 1, 1};
  std::array<double, 3> lower{0, 0, 0};
  std::array<double, 3> upper{1, 1, 1};
  /// The true area of a cell in each row, where that is not the product of its sides, as in lon/lat.
  std::vector<double> row_areas{};
  /// For any other projection that distorts areas. They stay in the square of its own unit.
  AreaScales area_scales{};
  std::string crs{};  ///< as WKT; empty if unknown

  double spacing(int axis) const { return (upper[axis] - lower[axis]) / cells[axis]; }
  double centre(int axis, int i) const { return lower[axis] + (i + 0.5) * spacing(axis); }
  double corner(int axis, int i) const {
    return i == cells[axis] ? upper[axis] : lower[axis] + i * spacing(axis);
  }
  /// The product of a cell's sides.
  double plane_volume() const { return spacing(0) * spacing(1) * spacing(2); }
  /// The weight in integrals of a cell in row j, apart from its distortion.
  double volume(int j) const { return row_areas.empty() ? plane_volume() : row_areas[j]; }
  /// That weight over the plane volume.
  double area_scale(int j) const { return volume(j) / plane_volume(); }
  bool is_distorted() const { return !area_scales.values.empty(); }
  /// The factor by which the weight of the cell in column i and row j differs from volume(j).
  double get_distortion(int i, int j) const { return is_distorted() ? interpolate_area_scale(i, j) : 1; }
  double interpolate_area_scale(int i, int j) const;
  double sum_distortion(Range columns, int j) const;
  /// Multiplies the values of some cells of row j by their distortion to the `power` 1 or -1.
  void scale_by_distortion(Range columns, int j, int power, double* values) const;
  bool has_equal_cells() const { return row_areas.empty() && !is_distorted(); }
  double cell_count() const { return 1.0 * cells[0] * cells[1] * cells[2]; }
  /// "1024 x 512"
  std::string describe() const;
  /// Throws InputError unless the box has a size, and PETSc can index its cells.
  void validate() const;
};

/// The unit box with `cells` cells a side.
Geometry unit_box(int dimension, int cells);

/// Consecutive cells of one row that lie inside the mask.
struct CellRun {
  std::size_t first_site;
  Range i;
  int j, k;
};

/// A geometry split over ranks in the layout of a PETSc DMDA, with a mask. Its measure has one site for
/// each cell inside the mask, so solvers never meet the cells outside. Copies share their state.
class Grid {
 public:
  /// Collective. Throws InputError if the geometry is not valid, has more cells than PETSc can index, or
  /// cannot be split over the ranks.
  Grid(const Comm& comm, const Geometry& geometry);

  /// Collective. This grid without the cells where `inside`, on the owned cells, is 0.
  /// Throws InputError if none is left.
  [[nodiscard]] Grid masked(const Block<std::uint8_t>& inside) const;
  /// Collective. The same for a field on this grid.
  [[nodiscard]] Grid masked(const Field& inside) const;

  const Geometry& geometry() const;
  const Partition& partition() const;
  const Comm& comm() const { return partition().comm(); }
  int dimension() const { return geometry().dimension; }
  Box owned() const { return partition().owned(); }
  std::shared_ptr<const Measure> measure() const;
  /// This rank's sites, in order.
  std::span<const CellRun> runs() const;
  bool has_mask() const;

  /// Collective. The DMDA of all cells. It is made on first use, as its index arrays take 20 bytes a cell.
  DM dmda() const;

  /// The values of the owned cells that are inside the mask.
  [[nodiscard]] Field to_field(Block<double> values) const;
  /// A field's values on the owned cells, with `outside` where the mask leaves a cell out.
  [[nodiscard]] Block<double> to_block(const Field& field, double outside) const;

 private:
  class Cells;
  explicit Grid(std::shared_ptr<const Cells> cells) : cells_(std::move(cells)) {}

  std::shared_ptr<const Cells> cells_;
};

/// Multiplies a density for each unit of true area by the distortion of its cells. The result, times
/// Geometry::volume, is the mass of each cell.
[[nodiscard]] Field multiply_by_distortion(const Grid& grid, const Field& density);

/// The values of a formula in x, y and z at the centres of the cells.
[[nodiscard]] Field sample(const Grid& grid, std::string_view formula);

}  // namespace equipart
