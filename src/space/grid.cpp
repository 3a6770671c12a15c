#include "equipart/space/grid.hpp"

#include <fmt/ranges.h>
#include <petscdmda.h>

#include <cmath>

#include "equipart/runtime/error.hpp"
#include "equipart/runtime/petsc.hpp"
#include "equipart/space/site_program.hpp"

namespace equipart {
namespace {

std::size_t site_count(const std::vector<CellRun>& runs) {
  return runs.empty() ? 0 : runs.back().first_site + runs.back().i.size();
}

/// Bilinear interpolation of a geometry's area_scales along row j of its cells.
class AreaScaleRow {
 public:
  AreaScaleRow(const Geometry& geometry, int j)
      : last_node_(geometry.area_scales.node_counts[0] - 1),
        nodes_per_cell_(1.0 * last_node_ / std::max(geometry.cells[0] - 1, 1)) {
    const auto [columns, rows] = geometry.area_scales.node_counts;
    const double position = j * (rows - 1.0) / std::max(geometry.cells[1] - 1, 1);
    const int row = static_cast<int>(position);
    below_ = &geometry.area_scales.values[row * columns];
    above_ = row + 1 < rows ? below_ + columns : below_;
    fraction_ = position - row;
  }

  double interpolate(int i) const {
    const double position = i * nodes_per_cell_;
    const int node = static_cast<int>(position);
    const double left = get_node(node);
    return left + (position - node) * (get_node(std::min(node + 1, last_node_)) - left);
  }

 private:
  double get_node(int node) const { return below_[node] + fraction_ * (above_[node] - below_[node]); }

  int last_node_;
  double nodes_per_cell_, fraction_ = 0;
  const double *below_ = nullptr, *above_ = nullptr;
};

void apply_distortion(const Geometry& geometry, std::span<const CellRun> runs, double* values) {
  for (const CellRun& run : runs) geometry.scale_by_distortion(run.i, run.j, 1, values + run.first_site);
}

Buffer<double> true_areas(const Geometry& geometry, const std::vector<CellRun>& runs) {
  Buffer<double> areas(site_count(runs));
  for (const CellRun& run : runs) std::fill_n(&areas[run.first_site], run.i.size(), geometry.volume(run.j));
  apply_distortion(geometry, runs, areas.data());
  return areas;
}

}  // namespace

class Grid::Cells final : public Measure {
 public:
  static std::shared_ptr<const Cells> make(const Geometry& geometry, const Partition& partition,
                                           std::vector<CellRun> runs) {
    if (geometry.has_equal_cells()) {
      return std::make_shared<Cells>(geometry, partition, runs, site_count(runs), geometry.plane_volume());
    }
    return std::make_shared<Cells>(geometry, partition, runs, true_areas(geometry, runs));
  }

  /// Takes the contents of `inside`.
  template <class... Weights>
  Cells(Geometry whole, Partition split, std::vector<CellRun>& inside, Weights... weights)
      : Measure(split.comm(), whole.dimension, std::move(weights)...),
        geometry(std::move(whole)),
        partition(std::move(split)),
        runs(std::move(inside)),
        owned_(partition.owned()) {
    for (int axis = 0; axis < dimension(); ++axis) {
      centres_[axis] = Buffer<double>(owned_[axis].size());
      for (int n = 0; n < owned_[axis].size(); ++n)
        centres_[axis][n] = geometry.centre(axis, owned_[axis].begin + n);
    }
  }

  Coordinates coordinates(int axis, std::size_t first, int count, Batch& scratch) const override {
    // Kernels walk the sites in order, so the run is usually the last one used, or the next.
    const auto holds_first = [&](std::size_t r) {
      return r < runs.size() && first - runs[r].first_site < static_cast<std::size_t>(runs[r].i.size());
    };
    if (!holds_first(recent_run_)) ++recent_run_;
    if (!holds_first(recent_run_)) {
      recent_run_ = std::ranges::upper_bound(runs, first, {}, &CellRun::first_site) - runs.begin() - 1;
    }
    const CellRun* run = &runs[recent_run_];
    for (int done = 0; done < count; ++run) {
      const int i = run->i.begin + static_cast<int>(first + done - run->first_site);
      const int length = std::min(count - done, run->i.end - i);
      const double* centre = &centres_[axis][Triple{i, run->j, run->k}[axis] - owned_[axis].begin];
      if (length == count) return {centre, axis != 0};
      axis == 0 ? std::copy_n(centre, length, &scratch[done]) : std::fill_n(&scratch[done], length, *centre);
      done += length;
    }
    return {scratch.data()};
  }

  bool has_mask() const { return static_cast<double>(global_size()) < geometry.cell_count(); }
  DM dm() const override { return has_mask() ? nullptr : dmda(); }

  DM dmda() const {
    if (dmda_.get() != nullptr) return dmda_.get();
    std::array<std::vector<PetscInt>, 3> widths;
    for (int axis = 0; axis < 3; ++axis) {
      for (int part = 0; part < partition.parts(axis); ++part)
        widths[axis].push_back(partition.range(axis, part).size());
    }
    check(DMDACreate(comm().get(), dmda_.out()));
    DM dm = dmda_.get();
    check(DMSetDimension(dm, dimension()));
    check(DMDASetSizes(dm, geometry.cells[0], geometry.cells[1], geometry.cells[2]));
    check(DMDASetNumProcs(dm, partition.parts(0), partition.parts(1), partition.parts(2)));
    check(DMDASetOwnershipRanges(dm, widths[0].data(), widths[1].data(), widths[2].data()));
    check(DMDASetDof(dm, 1));
    check(DMDASetStencilWidth(dm, 0));  // halos travel by exchange()
    check(DMSetUp(dm));
    return dm;
  }

  const Geometry geometry;
  const Partition partition;
  const std::vector<CellRun> runs;

 private:
  Box owned_;
  std::array<Buffer<double>, 3> centres_;
  mutable Owned<DM, DMDestroy> dmda_;
  mutable std::size_t recent_run_ = 0;
};

void Geometry::validate() const {
  if (dimension < 1 || dimension > 3) throw InputError("a grid has 1, 2 or 3 dimensions");
  for (int axis = 0; axis < dimension; ++axis) {
    const std::string name = axis_names()[axis];
    if (cells[axis] < 1 || cells[axis] > longest_axis) {
      throw InputError("the grid needs from 1 to {} cells along {}", longest_axis, name);
    }
    if (!(spacing(axis) > 0) || !std::isnormal(spacing(axis))) {
      throw InputError("the grid runs from {} to {} along {}; upper must be finite and above lower",
                       lower[axis], upper[axis], name);
    }
  }
  if (cell_count() > static_cast<double>(PETSC_MAX_INT)) {
    throw InputError("the grid has {:.4g} cells, more than this PETSc's {}-bit indices can count",
                     cell_count(), 8 * sizeof(PetscInt));
  }
}

double Geometry::interpolate_area_scale(int i, int j) const { return AreaScaleRow(*this, j).interpolate(i); }

double Geometry::sum_distortion(Range columns, int j) const {
  if (!is_distorted()) return columns.size();
  const AreaScaleRow row(*this, j);
  double sum = 0;
  for (int i = columns.begin; i < columns.end; ++i) sum += row.interpolate(i);
  return sum;
}

void Geometry::scale_by_distortion(Range columns, int j, int power, double* values) const {
  if (!is_distorted()) return;
  const AreaScaleRow row(*this, j);
  for (int i = columns.begin; i < columns.end; ++i, ++values)
    *values = power > 0 ? *values * row.interpolate(i) : *values / row.interpolate(i);
}

std::string Geometry::describe() const {
  return fmt::format("{}", fmt::join(cells.begin(), cells.begin() + dimension, " x "));
}

Geometry unit_box(int dimension, int cells) {
  Geometry geometry{.dimension = dimension};
  std::fill_n(geometry.cells.begin(), dimension, cells);
  return geometry;
}

Grid::Grid(const Comm& comm, const Geometry& geometry) {
  geometry.validate();
  const Partition partition(comm, geometry.dimension, geometry.cells);
  const Box owned = partition.owned();
  std::vector<CellRun> runs;
  for_each_row(owned, [&](int j, int k) { runs.push_back({site_count(runs), owned[0], j, k}); });
  cells_ = Cells::make(geometry, partition, std::move(runs));
}

Grid Grid::masked(const Block<std::uint8_t>& inside) const {
  std::vector<CellRun> kept;
  for (const CellRun& run : runs()) {
    const std::uint8_t* row = inside.at(run.i.begin, run.j, run.k);
    const std::uint8_t* row_end = row + run.i.size();
    const auto index = [&](const std::uint8_t* cell) { return run.i.begin + static_cast<int>(cell - row); };
    for (const std::uint8_t* end = row; end != row_end;) {
      const std::uint8_t* begin = std::find_if(end, row_end, [](std::uint8_t flag) { return flag != 0; });
      end = std::find(begin, row_end, 0);
      if (begin != end) kept.push_back({site_count(kept), {index(begin), index(end)}, run.j, run.k});
    }
  }
  Grid result(Cells::make(geometry(), partition(), std::move(kept)));
  if (result.cells_->global_size() == 0) throw InputError("no cell of the grid is left inside the mask");
  return result;
}

Grid Grid::masked(const Field& inside) const {
  require_values(inside, "the mask", "it must be true or false",
                 [](double value) { return !std::isnan(value); });
  Block<std::uint8_t> flags(owned());
  for (const CellRun& run : runs()) {
    const double* first = inside.data() + run.first_site;
    std::transform(first, first + run.i.size(), flags.at(run.i.begin, run.j, run.k),
                   [](double v) { return v != 0; });
  }
  return masked(flags);
}

const Geometry& Grid::geometry() const { return cells_->geometry; }
const Partition& Grid::partition() const { return cells_->partition; }
std::shared_ptr<const Measure> Grid::measure() const { return cells_; }
std::span<const CellRun> Grid::runs() const { return cells_->runs; }
bool Grid::has_mask() const { return cells_->has_mask(); }
DM Grid::dmda() const { return cells_->dmda(); }

Field Grid::to_field(Block<double> values) const {
  if (values.box().count() == cells_->size()) return {cells_, std::move(values).release()};
  Field field(cells_);
  for (const CellRun& run : runs()) {
    std::copy_n(values.at(run.i.begin, run.j, run.k), run.i.size(), field.data() + run.first_site);
  }
  return field;
}

Block<double> Grid::to_block(const Field& field, double outside) const {
  Block<double> values = has_mask() ? Block<double>(owned(), outside) : Block<double>(owned());
  for (const CellRun& run : runs()) {
    std::copy_n(field.data() + run.first_site, run.i.size(), values.at(run.i.begin, run.j, run.k));
  }
  return values;
}

Field multiply_by_distortion(const Grid& grid, const Field& density) {
  Field result = density.clone();
  apply_distortion(grid.geometry(), grid.runs(), result.data());
  return result;
}

Field sample(const Grid& grid, std::string_view formula) {
  return sample(grid.measure(), Formula::parse(formula, axis_names(grid.dimension())));
}

}  // namespace equipart
